#include "connectors/file/source/survey.hpp"

#include <algorithm>

#include "connectors/file/source/csv_survey.hpp"
#include "connectors/file/source/csv_table.hpp"
#include "connectors/file/source/heading.hpp"
#include "connectors/file/source/json_fields.hpp"
#include "connectors/file/source/json_shape.hpp"
#include "connectors/file/text/json_reader.hpp"
#include "protocol/extensions.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert::file {
namespace {

bool is_blank(TextReader& text) {
  text.extend();
  return text.ended() && trim(text.window()).empty();
}

/// Of what ReadHistory remembers. A memory of another version is not used.
constexpr int memory_version = 1;

class Survey {
 public:
  explicit Survey(const Settings& settings, const Json& memory)
      : settings_(settings),
        csv_(settings),
        csv_file_(memory["csv_file"].text()),
        json_file_(memory["json_file"].text()),
        first_{memory["first_file"].text(), memory["first_fields"].texts()},
        unlike_file_(memory["unlike_file"].text()) {
    csv_.restore(memory["csv"]);
    shape_.restore(JsonNode::from_json(memory["json"]));
  }

  void read(const StreamFiles& files, const StoredFields& stored) {
    files.read_all([&](TextReader& text, const SourceFile& file, const FilePart& /*part*/) {
      add(text, file);
    });
    for (const SourceFile& file : files.files) bytes_ += static_cast<std::int64_t>(file.size);
    Warnings unsaid;
    csv_.find_twins(files, csv_.aliases(stored, unsaid));
  }

  bool has_content() const { return !csv_file_.empty() || !json_file_.empty(); }

  /// `note` is completed, and goes into it.
  Json schema(Json note, const StoredFields& stored, Warnings& warnings) const {
    if (!unlike_file_.empty() && !settings_.stream_per_file) {
      warnings.add(WarningCode::file_layout,
                   "{} and {} have different columns, and were read as one table. Set "
                   "`stream_per_file` to true for a table of each file, or to false",
                   first_.label, unlike_file_);
    }
    const bool json = csv_file_.empty();
    const Aliases aliases =
        json ? json_aliases(shape_.root(), stored, warnings) : csv_.aliases(stored, warnings);
    Json properties =
        json ? json_properties(shape_.root(), aliases, settings_, stored, json_file_, warnings)
             : csv_properties(aliases, stored, warnings);
    note.set("rows", rows_).set("bytes", bytes_).set("fields", properties.members().size());
    for (const auto& [written, name] : aliases) note.at("aliases").set(written, name);
    add_origin_fields(properties);
    Json schema = Json::object({{"type", "object"}});
    schema.set("properties", std::move(properties))
        .at(extension_key)
        .set("survey", std::move(note));
    return schema;
  }

  Json memory() const {
    return Json::object({{"version", memory_version},
                         {"csv_file", csv_file_},
                         {"json_file", json_file_},
                         {"first_file", first_.label},
                         {"first_fields", first_.fields},
                         {"unlike_file", unlike_file_},
                         {"csv", csv_.to_json()},
                         {"json", shape_.root().to_json()}});
  }

 private:
  void add(TextReader& text, const SourceFile& file) {
    if (is_blank(text)) return;
    const bool json = holds_json(text, settings_);
    Heading heading{text.label()};
    if (json) {
      const std::int64_t before = shape_.root().objects;
      const auto observe = [&](std::string_view record) { shape_.observe(record); };
      read_json_records(text, settings_.json, observe, quiet_handler(settings_));
      rows_ += shape_.root().objects - before;
      heading.fields = shape_.names_after(before);
    } else {
      rows_ += csv_.add(text, file.size);
      heading.fields = csv_.last_names();
    }
    if (first_.fields.empty()) first_ = heading;
    if (unlike_file_.empty() && first_.is_unlike(heading, json)) unlike_file_ = heading.label;

    std::string& example = json ? json_file_ : csv_file_;
    if (example.empty()) example = text.label();
    if (!json_file_.empty() && !csv_file_.empty()) {
      throw Error(ErrorKind::configuration,
                  "{} is CSV and {} is JSON, and one stream cannot be both. Choose with a glob, "
                  "such as *.csv, or set `stream_per_file: true`",
                  csv_file_, json_file_);
    }
  }

  Json csv_properties(const Aliases& aliases, const StoredFields& stored,
                      Warnings& warnings) const {
    if (!settings_.json.records_path.empty()) {
      throw Error(ErrorKind::configuration, "`records_path` is for JSON, and {} is CSV", csv_file_);
    }
    Json properties = Json::object();
    std::set<std::string> folded_names;
    for (const auto& [name, format, unobserved, firm, padded] :
         csv_.columns(aliases, stored, warnings)) {
      Json& schema = properties.members().emplace_back(name, schema_of(format.type)).second;
      if (!format.spelling().empty()) schema.at(extension_key).set("spelling", format.spelling());
      if (padded) schema.at(extension_key).set("padded", true);
      if (unobserved) set_unobserved(schema);
      if (firm) set_firm(schema);
      folded_names.insert(fold_case(name));
    }
    if (properties.members().empty()) {
      throw Error(ErrorKind::configuration, "{} has no header{}", csv_file_,
                  settings_.layout.skip_rows ? " after `skip_rows`" : "");
    }
    for (const auto& declared : settings_.types) {
      if (!folded_names.contains(fold_case(declared.first)))
        throw unknown_column_error(declared.first, properties);
    }
    return properties;
  }

  const Settings& settings_;
  CsvSurvey csv_;
  JsonShape shape_;
  std::string csv_file_;
  std::string json_file_;
  Heading first_;
  std::string unlike_file_;
  std::int64_t rows_ = 0;
  std::int64_t bytes_ = 0;
};

bool raises_doubts(const Survey& survey, const StoredFields& stored) {
  try {
    Warnings unsaid;
    survey.schema({}, stored, unsaid);
    return !unsaid.empty();
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

std::optional<SurveyNote> SurveyNote::from_schema(const Json& schema) {
  const Json& json = schema[extension_key]["survey"];
  if (!json.is_object()) return std::nullopt;
  const auto count = [&](const char* key) { return json[key].integer().value_or(0); };
  SurveyNote note{json["fingerprint"].text(),
                  count("rows"),
                  count("bytes"),
                  count("fields"),
                  {},
                  json["memory"]};
  for (const auto& [written, name] : json["aliases"].members()) note.aliases[written] = name.text();
  return note;
}

std::string fingerprint(const Json& config, const std::vector<SourceFile>& files) {
  std::string digest = md5_hex(config.dump());
  for (const SourceFile& file : files) digest = md5_hex(digest + file.version() + "/" + file.name);
  return digest;
}

Json survey(const StreamInput& input, const Json& config, const StoredFields& stored,
            Warnings& warnings) {
  const Json& memory = input.history.memory();
  const std::vector<SourceFile> old_files = input.files(true).files;
  // It may also know of files that have since changed or gone.
  bool exact = memory["files"] == fingerprint(config, old_files);
  std::optional<Survey> found;
  if (!old_files.empty() && memory["version"] == memory_version &&
      memory["config"] == fingerprint(config, {})) {
    found.emplace(input.all.settings, memory).read(input.files(false), stored);
  }
  // A doubt must be about the files as they are now, or nothing could end it.
  if (!found || (!exact && raises_doubts(*found, stored))) {
    found.emplace(input.all.settings, Json()).read(input.all, stored);
    exact = true;
  }
  if (!found->has_content()) require_content(input.all);

  const std::string all = fingerprint(config, input.all.files);
  Json note = Json::object({{"fingerprint", all}});
  (note.at("memory") = found->memory())
      .set("config", fingerprint(config, {}))
      .set("files", exact ? all : "");
  return found->schema(std::move(note), stored, warnings);
}

void require_content(const StreamFiles& files) {
  const Settings& settings = files.settings;
  bool found = false;
  for (const SourceFile& file : files.files) {
    files.read(file, [&](TextReader& text, const SourceFile& /*file*/, const FilePart& part) {
      // JSON Lines has no other way to say "no records".
      found = found ||
              (settings.format ? settings.format : FileName(part.name).format()) == Format::jsonl ||
              !is_blank(text);
    });
    if (found) return;
  }
  throw Error(ErrorKind::configuration, "{} is empty: it has no header and no records",
              files.files.size() == 1 ? files.files[0].path : "every file at " + settings.path);
}

std::optional<ColumnFormat> recorded_format(const Json& field_schema, ValueType type) {
  return ColumnFormat::from_spelling(type, field_schema[extension_key]["spelling"].text());
}

bool is_padded(const Json& field_schema) { return field_schema[extension_key]["padded"].boolean(); }

void add_origin_fields(Json& properties) {
  for (const auto& [name, type] : {std::pair(url_field, ValueType::text),
                                   std::pair(modified_field, ValueType::timestamp_tz)}) {
    if (!properties.contains(name)) set_incremental_only(properties.at(name) = schema_of(type));
  }
}

void set_added(Json& field_schema) { field_schema.at(extension_key).set("added", true); }

bool is_added(const Json& field_schema) { return field_schema[extension_key]["added"].boolean(); }

}  // namespace culvert::file
