#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/catalog.hpp"

namespace culvert::extract {

/// What a database's catalog shows of a column's past. Its values can change with no row being
/// written, which neither a cursor nor a log reports; column_history.hpp notices that from these.
struct ColumnMark {
  std::int64_t number = 0;   ///< Rises with each column added, and is never reused.
  std::int64_t type = 0;     ///< The database's id of its type.
  std::int64_t version = 0;  ///< Changes with any ALTER of the column.
  std::string spelling;      ///< What else decides how its values are read; usually empty.
  /// Of its type, such as an enum's labels. New ones are harmless, but each must go on holding.
  std::map<std::string, std::string> facts;
};

struct SourceColumn {
  std::string name;
  std::string sql_type;
  ValueType type = ValueType::text;
  Json schema;
  bool nullable = true;
  bool usable_as_cursor = false;
  /// `type` follows the values, so it can change while those already read stay the same.
  bool inferred = false;
  /// Why its order may not be that of its values' meaning, with the remedy; usually empty.
  std::string doubt_as_cursor;
  ColumnMark mark;
};

/// A table, view or query, which is one stream.
struct Table {
  StreamId id;
  std::vector<SourceColumn> columns;
  std::vector<std::string> key;
  StreamHints hints;
  std::optional<std::int64_t> estimated_rows;
  std::string files;              ///< Changes when the table is rewritten; empty if unknown.
  std::vector<Warning> warnings;  ///< For every run that selects it.
  /// Changes when another table takes its name, or a view is redefined; empty if unknown.
  std::string incarnation;
  /// Whether values of a `sql_type` keep their text, and so their hash, when their column moves to
  /// another such type.
  bool (*has_plain_text)(std::string_view sql_type) = [](std::string_view) { return false; };
  RowSelection selection = {};

  const SourceColumn* column(std::string_view name) const;
  std::vector<std::string> column_names() const;
  Stream to_stream() const;

  /// Drops the columns that the stream's schema does not declare, and takes its selection. Throws a
  /// configuration Error if the table cannot be read that way.
  void narrow_to(const ConfiguredStream& stream);
};

/// Whether this is a destination's own table, which globs pass over.
inline bool is_bookkeeping_table(std::string_view name) { return name.starts_with("_airbyte_"); }

/// The schema of bytes, which travel as base64.
Json binary_schema();

/// `"name":`, with a comma before it.
std::string member_prefix(std::string_view name);

/// Makes an object of the members appended to `out` since `start`, each after its member_prefix().
inline void close_object(std::string& out, std::size_t start) {
  if (out.size() == start) out += ',';
  out[start] = '{';
  out += '}';
}

Error missing_table_error();

/// Adds the setting `queries` and the capabilities of every database source.
Json as_database_spec(Json spec);

}  // namespace culvert::extract
