#pragma once

#include <functional>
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
/// Takes the rows of a result one by one. It may move from them.
using RowVisitor = std::function<void(SqlRow&)>;

/// All the rows that `scan` shows to its RowVisitor.
template <typename Scan>
std::vector<SqlRow> collect_rows(const Scan& scan) {
  std::vector<SqlRow> rows;
  scan([&](SqlRow& row) { rows.push_back(std::move(row)); });
  return rows;
}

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
