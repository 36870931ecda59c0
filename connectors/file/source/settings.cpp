#include "connectors/file/source/settings.hpp"

#include <algorithm>

#include "connectors/sdk/config.hpp"
#include "protocol/text.hpp"

namespace culvert::file {

Json Settings::spec() {
  return make_spec(R"json({
    "title": "File",
    "required": ["path"],
    "properties": {
      "path": {"type": "string", "description": "A CSV, TSV, JSON, JSON Lines or Excel file, a folder of them, or a glob. Text may be packed with gzip, zstd, bzip2, xz or zip."},
      "stream": {"type": "string", "description": "The stream's name. Default: the file's, the folder's or the sheet's."},
      "stream_per_file": {"type": "boolean", "description": "Make a stream of each file in a folder, glob or ZIP archive. Default: one stream of all."},
      "on_bad_row": {"type": "string", "enum": ["fail", "skip"], "description": "Whether a row that cannot be read fails the run, or is left out with a warning. Default: fail."},
      "format": {"type": "string", "enum": ["csv", "tsv", "jsonl", "json"], "description": "Default: from the content and the extension."},
      "encoding": {"type": "string", "description": "For files without a byte order mark, such as windows-1252. Default: utf-8."},
      "types": {
        "type": "object",
        "description": "Types by column name, in place of the inferred ones.",
        "additionalProperties": {"type": "string", "enum": ["text", "integer", "number", "boolean", "date", "time", "time_tz", "timestamp", "timestamp_tz", "json"]}
      },
      "records_path": {"type": "string", "description": "JSON: the keys that lead to the records, such as data.items. A * stands for every key."},
      "unwrap": {"type": "boolean", "description": "Read MongoDB's {\"$date\": ...} in JSON, and =\"007\" in CSV, as the plain value."},
      "sheet": {"type": "string", "description": "Excel: the one sheet to read. Default: each is a stream."},
      "range": {"type": "string", "description": "Excel: the cells to read, header included, such as B3:F200 or B3:F."},
      "delimiter": {"type": "string", "description": "CSV: one character, or tab. Default: whichever of comma, semicolon, tab and bar fits."},
      "quoting": {"type": "string", "enum": ["doubled", "backslash", "lenient", "none", "escaped"], "description": "CSV: how a quote is written inside a quoted field; escaped is the text of COPY and OUTFILE. Default: doubled."},
      "header": {"type": ["boolean", "array"], "items": {"type": "string"}, "description": "Whether the first row names the columns, or the names for a file without one."},
      "skip_rows": {"type": "integer", "minimum": 0, "description": "CSV: the number of lines above the header. Default: evident titles are skipped."},
      "skip_after_header": {"type": "integer", "minimum": 0, "description": "CSV: the number of rows to leave out below the header, such as labels or units."},
      "skip_footer": {"type": "integer", "minimum": 0, "description": "CSV: the number of lines to leave out at the end, not counting blank ones."},
      "null_values": {"type": "array", "items": {"type": "string"}, "description": "CSV: texts that mean NULL, besides a bare empty field."},
      "decimal": {"type": "string", "enum": [".", ","], "description": "CSV: the decimal mark. Default: from the values."},
      "date_format": {"type": "string", "description": "CSV: how dates are written, such as DD/MM/YYYY or %m/%d/%y. Default: from the values."}
    }
  })json");
}

Settings Settings::from_json(const Json& config) {
  const auto flag = [&](const char* name) {
    return config[name].is_null() ? std::nullopt : std::optional(config[name].boolean());
  };
  const std::optional<Quoting> quoting = quoting_names.find(config["quoting"].text());
  Settings settings{.path = config["path"].text(),
                    .stream = config["stream"].text(),
                    .format = parse_format(config["format"].text()),
                    .encoding = config["encoding"].text(),
                    .stream_per_file = flag("stream_per_file"),
                    .skips_bad_rows = config["on_bad_row"] == "skip",
                    .keeps_empty_rows = config["keeps_empty_rows"].boolean(),
                    .unwrap = flag("unwrap"),
                    .json = {.header = flag("header"),
                             .names = config["header"].texts(),
                             .unwrap = config["unwrap"].boolean()},
                    .sheet = config["sheet"].text(),
                    .range = CellRange::parse(config["range"].text()),
                    .layout = {.delimiter = parse_delimiter(config["delimiter"]),
                               .quoting = quoting.value_or(Quoting::doubled),
                               .header = flag("header"),
                               .names = config["header"].texts(),
                               .skip_rows = config["skip_rows"].integer(),
                               .skip_after_header = config["skip_after_header"].integer(),
                               .unwrap = config["unwrap"].boolean()},
                    .backslashes_settled = quoting && quoting != Quoting::backslash,
                    .skip_footer = config["skip_footer"].integer(),
                    .null_values = config["null_values"].texts()};
  for (const auto& [column, type] : config["types"].members()) {
    if (const auto known = parse_value_type(type.text())) settings.types[column] = *known;
  }
  if (const std::string& path = config["records_path"].text(); !path.empty()) {
    settings.json.records_path = split(path.starts_with("$.") ? path.substr(2) : path, '.');
  }
  if (config["decimal"].is_string()) settings.decimal = config["decimal"].text()[0];
  if (config["date_format"].is_string()) settings.date_format.emplace(config["date_format"].text());
  for (const char* name : {"skip_rows", "skip_after_header", "skip_footer"}) {
    if (config[name].integer().value_or(0) >= 0) continue;
    throw Error(ErrorKind::configuration, "`{}` must not be negative", name);
  }
  if (config["range"].is_string() && !settings.range) {
    throw Error(ErrorKind::configuration,
                "`range` must name cells as B3:F200 does, or as B3:F does down to the last row");
  }
  if (settings.stream_per_file == true && !settings.stream.empty()) {
    throw Error(ErrorKind::configuration,
                "`stream` names one stream, and `stream_per_file` makes many. Remove one of them");
  }
  return settings;
}

std::optional<ValueType> Settings::type_of(const std::string& name,
                                           const std::vector<CsvLayout::Column>& columns) const {
  if (const auto found = types.find(name); found != types.end()) return found->second;
  for (const auto& [named, type] : types) {
    if (fold_case(named) == fold_case(name) &&
        std::ranges::count(columns, named, &CsvLayout::Column::name) == 0) {
      return type;
    }
  }
  return std::nullopt;
}

bool Settings::is_listed(std::string_view text) const {
  return std::ranges::find(null_values, unpadded(text)) != null_values.end();
}

Error unknown_column_error(const std::string& name, const Json& properties) {
  std::vector<std::string> names;
  for (const auto& property : properties.members()) names.push_back(property.first);
  return {ErrorKind::configuration, "`types` names '{}', but there is no such column.{}", name,
          did_you_mean(name, names)};
}

}  // namespace culvert::file
