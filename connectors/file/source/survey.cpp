#include "connectors/file/source/survey.hpp"

#include "connectors/file/source/csv_survey.hpp"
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

class Survey {
 public:
  explicit Survey(const Settings& settings) : settings_(settings), csv_(settings) {}

  void add(TextReader& text, const SourceFile& file) {
    if (is_blank(text)) return;
    const bool json = holds_json(text, settings_);
    if (json) {
      read_json_records(text, settings_.records_path, [&](std::string_view record) {
        shape_.observe(record);
        ++rows_;
      });
    } else {
      rows_ += csv_.add(text, file);
    }
    std::string& example = json ? json_file_ : csv_file_;
    if (example.empty()) example = file.path;
    if (!json_file_.empty() && !csv_file_.empty()) {
      throw Error(ErrorKind::configuration,
                  "{} is CSV and {} is JSON, and one stream cannot be both. Choose with a glob, "
                  "such as *.csv",
                  csv_file_, json_file_);
    }
  }

  Json properties(Warnings& warnings) const {
    Json properties = csv_file_.empty() ? json_properties(warnings) : csv_properties(warnings);
    if (properties.members().empty()) return properties;
    for (const auto& [name, type] : settings_.types) {
      if (!properties.contains(name)) {
        std::vector<std::string> names;
        for (const auto& property : properties.members()) names.push_back(property.first);
        throw Error(ErrorKind::configuration, "`types` names '{}', but there is no such column.{}",
                    name, did_you_mean(name, names));
      }
      if (csv_file_.empty()) properties.set(name, schema_of(type));
    }
    return properties;
  }

  std::int64_t rows() const { return rows_; }

 private:
  Json csv_properties(Warnings& warnings) const {
    if (!settings_.records_path.empty()) {
      throw Error(ErrorKind::configuration, "`records_path` is for JSON, and {} is CSV", csv_file_);
    }
    Json properties = Json::object();
    for (const auto& [name, format] : csv_.columns(warnings)) {
      Json& schema = properties.members().emplace_back(name, schema_of(format.type)).second;
      if (!format.spelling().empty()) schema.at(extension_key).set("spelling", format.spelling());
      if (csv_.is_unobserved(name)) set_unobserved(schema);
    }
    if (properties.members().empty()) {
      throw Error(ErrorKind::configuration, "{} has no header{}", csv_file_,
                  settings_.layout.skip_rows ? " after `skip_rows`" : "");
    }
    return properties;
  }

  Json json_properties(Warnings& warnings) const {
    const std::string array = shape_.array_of_objects();
    if (rows_ == 1 && settings_.records_path.empty() && !array.empty()) {
      warnings.add(WarningCode::file_layout,
                   "{} is one object, and so one record. If its records are the items of '{}', "
                   "set `records_path: {}`",
                   json_file_, array, array);
    }
    return shape_.properties();
  }

  const Settings& settings_;
  CsvSurvey csv_;
  JsonShape shape_;
  std::string csv_file_;
  std::string json_file_;
  std::int64_t rows_ = 0;
};

}  // namespace

std::optional<SurveyNote> SurveyNote::from_schema(const Json& schema) {
  const Json& note = schema[extension_key]["survey"];
  if (!note.is_object()) return std::nullopt;
  return SurveyNote{note["fingerprint"].text(), note["rows"].integer().value_or(0),
                    note["fields"].integer().value_or(0)};
}

std::string fingerprint(const Json& config, const std::vector<SourceFile>& files) {
  std::string digest = md5_hex(config.dump());
  for (const SourceFile& file : files) digest = md5_hex(digest + file.version() + "/" + file.name);
  return digest;
}

Json survey(const std::vector<SourceFile>& files, const Json& config, const Settings& settings,
            Warnings& warnings) {
  require_content(files, settings);
  Survey found(settings);
  for (const SourceFile& file : files) {
    read_steadily(file, settings, [&](TextReader& text) { found.add(text, file); });
  }
  Json properties = found.properties(warnings);

  const Json note = Json::object({{"fingerprint", fingerprint(config, files)},
                                  {"rows", found.rows()},
                                  {"fields", properties.members().size()}});
  for (const auto& [name, type] : {std::pair(url_field, ValueType::text),
                                   std::pair(modified_field, ValueType::timestamp_tz)}) {
    if (!properties.contains(name)) set_incremental_only(properties.at(name) = schema_of(type));
  }
  Json schema = Json::object({{"type", "object"}});
  schema.set("properties", std::move(properties)).at(extension_key).set("survey", note);
  return schema;
}

void require_content(const std::vector<SourceFile>& files, const Settings& settings) {
  for (const SourceFile& file : files) {
    // JSON Lines has no other way to say "no records".
    if ((settings.format ? settings.format : FileName(file.path).format()) == Format::jsonl) return;
    TextReader text(file.path, settings.encoding);
    if (!is_blank(text)) return;
  }
  throw Error(ErrorKind::configuration, "{} is empty: it has no header and no records",
              files.size() == 1 ? files[0].path : "every file at " + settings.path);
}

std::optional<ColumnFormat> recorded_format(const Json& field_schema, ValueType type) {
  return ColumnFormat::from_spelling(type, field_schema[extension_key]["spelling"].text());
}

void read_steadily(const SourceFile& file, const Settings& settings,
                   const std::function<void(TextReader&)>& read) {
  try {
    TextReader text(file.path, settings.encoding);
    read(text);
  } catch (const Error&) {
    file.require_unchanged();
    throw;
  }
  file.require_unchanged();
}

}  // namespace culvert::file
