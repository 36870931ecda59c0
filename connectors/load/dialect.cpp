#include "connectors/load/dialect.hpp"

#include "support/sql.hpp"

namespace culvert {

std::string Dialect::comparable(const Column& column) const {
  return quote_identifier(column.name);
}

std::string Dialect::column_definitions(const std::vector<Column>& columns) const {
  std::vector<std::string> definitions;
  for (const Column& column : columns) {
    definitions.push_back(quote_identifier(column.name) + " " + column_type(column));
  }
  return join(definitions, ", ");
}

std::string column_list(const std::vector<Column>& columns, std::string_view prefix) {
  std::vector<std::string> names;
  for (const Column& column : columns) {
    names.push_back(std::string(prefix) + quote_identifier(column.name));
  }
  return join(names, ", ");
}

}  // namespace culvert
