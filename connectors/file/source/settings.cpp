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
      "path": {"type": "string", "description": "A CSV, TSV, JSON or JSON Lines file, a folder of them, or a glob. Any may be gzipped."},
      "stream": {"type": "string", "description": "The stream's name. Default: the file's or the folder's."},
      "format": {"type": "string", "enum": ["csv", "tsv", "jsonl", "json"], "description": "Default: from the content and the extension."},
      "encoding": {"type": "string", "description": "For files without a byte order mark, such as windows-1252. Default: utf-8."},
      "types": {
        "type": "object",
        "description": "Types by column name, in place of the inferred ones.",
        "additionalProperties": {"type": "string", "enum": ["text", "integer", "number", "boolean", "date", "time", "time_tz", "timestamp", "timestamp_tz", "json"]}
      },
      "records_path": {"type": "string", "description": "JSON: the keys that lead to the array of records, such as data.items."},
      "delimiter": {"type": "string", "description": "CSV: one character, or tab. Default: whichever of comma, semicolon, tab and bar fits."},
      "quoting": {"type": "string", "enum": ["doubled", "backslash", "none"], "description": "CSV: how a quote is written inside a quoted field. Default: doubled."},
      "header": {"type": ["boolean", "array"], "items": {"type": "string"}, "description": "CSV: whether the first row names the columns, or the names for a file without one."},
      "skip_rows": {"type": "integer", "minimum": 0, "description": "CSV: the number of lines above the header. Default: evident titles are skipped."},
      "skip_footer": {"type": "integer", "minimum": 0, "description": "CSV: the number of lines to leave out at the end, not counting blank ones."},
      "null_values": {"type": "array", "items": {"type": "string"}, "description": "CSV: texts that mean NULL, besides a bare empty field."},
      "decimal": {"type": "string", "enum": [".", ","], "description": "CSV: the decimal mark. Default: from the values."},
      "date_format": {"type": "string", "description": "CSV: how dates are written, such as DD/MM/YYYY or %m/%d/%y. Default: from the values."}
    }
  })json");
}

Settings Settings::from_json(const Json& config) {
  Settings settings{.path = config["path"].text(),
                    .stream = config["stream"].text(),
                    .format = parse_format(config["format"].text()),
                    .encoding = config["encoding"].text(),
                    .layout = {.delimiter = parse_delimiter(config["delimiter"]),
                               .names = config["header"].texts(),
                               .skip_rows = config["skip_rows"].integer()},
                    .skip_footer = config["skip_footer"].integer().value_or(0),
                    .null_values = config["null_values"].texts()};
  for (const auto& [column, type] : config["types"].members()) {
    if (const auto known = parse_value_type(type.text())) settings.types[column] = *known;
  }
  if (const std::string& path = config["records_path"].text(); !path.empty()) {
    settings.records_path = split(path.starts_with("$.") ? path.substr(2) : path, '.');
  }
  if (config["quoting"].text() == "backslash") settings.layout.quoting = Quoting::backslash;
  if (config["quoting"].text() == "none") settings.layout.quoting = Quoting::none;
  if (!config["header"].is_null()) settings.layout.header = config["header"].boolean();
  if (config["decimal"].is_string()) settings.decimal = config["decimal"].text()[0];
  if (config["date_format"].is_string()) settings.date_format.emplace(config["date_format"].text());
  if (settings.layout.skip_rows.value_or(0) < 0 || settings.skip_footer < 0) {
    throw Error(ErrorKind::configuration, "`skip_rows` and `skip_footer` must not be negative");
  }
  return settings;
}

bool Settings::is_listed(std::string_view text) const {
  return std::ranges::find(null_values, unpadded(text)) != null_values.end();
}

}  // namespace culvert::file
