#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/file/excel/cell_range.hpp"
#include "connectors/file/text/csv_layout.hpp"
#include "connectors/file/text/dates.hpp"
#include "connectors/file/text/file_name.hpp"
#include "connectors/file/text/json_reader.hpp"
#include "protocol/json.hpp"
#include "protocol/schema.hpp"

namespace culvert::file {

/// The source's config.
struct Settings {
  std::string path;
  std::string stream;
  std::optional<Format> format;
  std::string encoding;
  std::map<std::string, ValueType> types;
  std::optional<bool> stream_per_file;
  bool skips_bad_rows = false;
  bool keeps_empty_rows = false;  ///< No setting: a lake says so of files that Culvert wrote.
  std::optional<bool> unwrap;
  JsonLayout json;
  std::string sheet;
  std::optional<CellRange> range;

  LayoutSettings layout;
  bool backslashes_settled = false;  ///< The user has said whether they escape.
  std::optional<std::int64_t> skip_footer;
  std::vector<std::string> null_values;
  std::optional<char> decimal;
  std::optional<DateFormat> date_format;

  static Json spec();
  /// `config` has been checked against the spec. Throws a configuration Error.
  static Settings from_json(const Json& config);

  /// The type that `types` gives one of a file's `columns`. Case does not count, unless the file
  /// has both spellings.
  std::optional<ValueType> type_of(const std::string& name,
                                   const std::vector<CsvLayout::Column>& columns) const;

  /// A bare empty field is NULL, and "" is not.
  bool is_null(const Cell& cell) const {
    return (cell.text.empty() && !cell.quoted) || (!null_values.empty() && is_listed(cell.text));
  }

 private:
  bool is_listed(std::string_view text) const;
};

/// For a name in `types` that is not among a schema's properties.
Error unknown_column_error(const std::string& name, const Json& properties);

}  // namespace culvert::file
