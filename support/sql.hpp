#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/text.hpp"

namespace culvert {

/// A value as text, or NULL.
using SqlValue = std::optional<std::string>;
/// A row of a result, or the parameters $1, $2, ... of a statement.
using SqlRow = std::vector<SqlValue>;

inline std::vector<std::string> first_column(const std::vector<SqlRow>& rows) {
  std::vector<std::string> values;
  for (const SqlRow& row : rows) values.push_back(row.at(0).value_or(""));
  return values;
}

/// The only way that a name enters SQL.
inline std::string quote_identifier(std::string_view name) {
  return '"' + replace_all(name, "\"", "\"\"") + '"';
}

}  // namespace culvert
