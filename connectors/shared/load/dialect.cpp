#include "connectors/shared/load/dialect.hpp"

#include <fmt/format.h>

#include "support/sql.hpp"

namespace culvert {

std::string Dialect::quote(std::string_view name) const { return quote_identifier(name); }

std::string Dialect::table(const TableName& name) const {
  return quote(name.schema) + "." + quote(name.name);
}

std::string Dialect::column_list(const std::vector<Column>& columns,
                                 std::string_view prefix) const {
  std::vector<std::string> names;
  for (const Column& column : columns) names.push_back(std::string(prefix) + quote(column.name));
  return join(names, ", ");
}

std::string Dialect::column_definitions(const std::vector<Column>& columns) const {
  std::vector<std::string> definitions;
  for (const Column& column : columns) {
    definitions.push_back(quote(column.name) + " " + column_type(column));
  }
  return join(definitions, ", ");
}

std::string Dialect::create_table(const std::string& table,
                                  const std::vector<Column>& columns) const {
  return fmt::format("CREATE TABLE {} ({}){}", table, column_definitions(columns), table_options());
}

std::string Dialect::create_index(const std::string& name, const TableName& table,
                                  const std::vector<Column>& columns, bool unique) const {
  return fmt::format("CREATE {}INDEX {} ON {} ({})", unique ? "UNIQUE " : "", quote(name),
                     this->table(table), column_list(columns));
}

std::string Dialect::from_any(const std::string& expression, const Column& column) const {
  return fmt::format("CAST({} AS {})", expression, column_type(column));
}

std::string Dialect::parameter(int number, const Column& /*column*/) const {
  return fmt::format("${}", number);
}

std::string Dialect::as_text(const std::string& expression) const {
  return fmt::format("CAST({} AS text)", expression);
}

std::string Dialect::digits_of_id(const std::string& expression) const {
  return fmt::format("replace({}, '-', '')", as_text(expression));
}

std::string Dialect::rising(const std::string& expression) const {
  return expression + " NULLS FIRST";
}

std::string Dialect::falling(const std::string& expression) const {
  return expression + " DESC NULLS LAST";
}

std::string Dialect::differs(const std::string& left, const std::string& right) const {
  return left + " IS DISTINCT FROM " + right;
}

std::string Dialect::update(const std::string& table, const std::string& assignments,
                            const std::string& joined) const {
  return fmt::format("UPDATE {} SET {}{}{}", table, assignments, joined.empty() ? "" : " FROM ",
                     joined);
}

std::string Dialect::is_absent(const std::string& value, const std::string& values) const {
  return fmt::format("({0} IS NULL OR {0} NOT IN ({1}))", value, values);
}

}  // namespace culvert
