#include "connectors/sqlite/destination/sqlite_dialect.hpp"

#include <fmt/core.h>

#include "support/sql.hpp"

namespace culvert::sqlite {

namespace {

using Form = LogicalType::Form;

/// SQLite's columns have no sizes.
void choose_type(Column& column) {
  const Form form = column.type.form;
  column.type = {column.type.kind,
                 form == Form::bytes || form == Form::document ? form : Form::plain};
}

}  // namespace

SqliteDialect::SqliteDialect()
    : Dialect({.name = "SQLite",
               // SQLite has no limit on names; this one keeps them readable.
               .max_name_bytes = 255,
               .max_columns = 2000,
               .reserved_table_prefix = "sqlite_",
               .values = {.exact_numbers = false, .nan = false, .times_as_text = true},
               .choose_type = choose_type},
              {.transactional_ddl = true, .groups_by_digest = true}) {}

std::string SqliteDialect::column_type(const Column& column) const {
  if (column.type.form == Form::bytes) return "BLOB";
  switch (column.type.kind) {
    case ValueType::boolean: return "BOOLEAN";
    case ValueType::integer: return "INTEGER";
    case ValueType::number: return "NUMERIC";
    // A column declared JSON or DATE would turn text that looks like a number into one.
    default: return "TEXT";
  }
}

std::string SqliteDialect::table(const TableName& name) const {
  return "main." + quote_identifier(name.name);
}

/// In the main file, staging would lock other programs out and double the file's size.
std::string SqliteDialect::staging_table(const TableName& name) const {
  return work_table(name.name);
}

std::string SqliteDialect::work_table(const std::string& name) const {
  return "temp." + quote_identifier(name);
}

std::string SqliteDialect::create_index(const std::string& name, const TableName& table,
                                        const std::vector<Column>& columns, bool unique) const {
  return fmt::format("CREATE {}INDEX main.{} ON {} ({})", unique ? "UNIQUE " : "",
                     quote_identifier(name), quote_identifier(table.name), column_list(columns));
}

std::vector<std::string> SqliteDialect::prepare_work_table(const std::string& name,
                                                           const std::string& columns) const {
  return {fmt::format("CREATE TABLE IF NOT EXISTS {} ({})", work_table(name), columns),
          "DELETE FROM " + work_table(name)};
}

std::string SqliteDialect::any_type() const { return "BLOB"; }

std::string SqliteDialect::from_any(const std::string& expression, const Column& /*column*/) const {
  return expression;
}

std::string SqliteDialect::digest(const std::vector<std::string>& values) const {
  constexpr std::ptrdiff_t max_arguments = 100;
  if (std::ssize(values) <= max_arguments) return "digest(" + join(values, ", ") + ")";
  const auto rest = values.begin() + max_arguments;
  return digest({digest({values.begin(), rest}), digest({rest, values.end()})});
}

std::string SqliteDialect::spelt(const std::string& value, const Column& column) const {
  if (column.type.form == Form::bytes) return fmt::format("base64({})", value);
  if (column.type.kind == ValueType::boolean)
    return fmt::format("CASE {0} WHEN 1 THEN 'true' WHEN 0 THEN 'false' ELSE {0} END", value);
  if (column.type.kind != ValueType::number) return fmt::format("exact_text({})", value);
  return fmt::format("replace(exact_text({}), 'inf', 'Infinity')", value);
}

std::string SqliteDialect::with_column_type(const std::string& create_table, const Column& from,
                                            const Column& to) const {
  const std::string definition = column_definitions({from});
  bool quoted = false;
  for (std::size_t at = 1; at < create_table.size(); ++at) {
    if (create_table[at] != '"') continue;
    const bool starts_name = !quoted && create_table[at - 1] != '"';
    if (starts_name && create_table.compare(at, definition.size(), definition) == 0) {
      return std::string(create_table).replace(at, definition.size(), column_definitions({to}));
    }
    quoted = !quoted;
  }
  return "";
}

std::string SqliteDialect::widened_value(const Column& from, const Column& to) {
  std::string value = quote_identifier(from.name);
  if (from.type.form == Form::bytes) value = fmt::format("base64({})", value);
  if (from.type.kind == ValueType::boolean) return fmt::format("iif({}, 'true', 'false')", value);
  if (from.type.kind == ValueType::integer || from.type.kind == ValueType::number) {
    if (to.type.kind == ValueType::number) return value;
    // A cast to text keeps only fifteen digits.
    return fmt::format(
        "CASE WHEN abs({0} * 1.0) = 9e999 THEN '{1}' || iif({0} < 0, '-', '') || 'Infinity{1}' "
        "WHEN typeof({0}) = 'real' THEN quote({0}) ELSE CAST({0} AS TEXT) END",
        value, to.type.kind == ValueType::json ? "\"" : "");
  }
  if (to.type.kind == ValueType::json) return fmt::format("json_quote({})", value);
  if (to.type.kind == ValueType::text) return value;
  const char* midnight = to.type.kind == ValueType::timestamp_tz ? "T00:00:00+00:00" : "T00:00:00";
  return fmt::format(
      "CASE WHEN {0} LIKE '%infinity' THEN {0} WHEN {0} LIKE '% BC' THEN replace({0}, ' ', '{1} ') "
      "ELSE {0} || '{1}' END",
      value, midnight);
}

}  // namespace culvert::sqlite
