#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/file/text/csv_layout.hpp"
#include "connectors/file/text/dates.hpp"
#include "connectors/file/text/file_name.hpp"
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
  std::vector<std::string> records_path;

  LayoutSettings layout;
  std::int64_t skip_footer = 0;
  std::vector<std::string> null_values;
  std::optional<char> decimal;
  std::optional<DateFormat> date_format;

  static Json spec();
  /// `config` has been checked against the spec. Throws a configuration Error.
  static Settings from_json(const Json& config);

  /// A bare empty field is NULL, and "" is not.
  bool is_null(const Cell& cell) const {
    return (cell.text.empty() && !cell.quoted) || (!null_values.empty() && is_listed(cell.text));
  }

 private:
  bool is_listed(std::string_view text) const;
};

}  // namespace culvert::file
