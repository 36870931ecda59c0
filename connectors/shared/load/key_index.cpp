#include "connectors/shared/load/key_index.hpp"

#include "connectors/shared/normalize/names.hpp"
#include "support/digest.hpp"

namespace culvert {

bool needs_key_index(const Dialect& dialect, const LoadPlan& plan, const TableLayout& table) {
  return dialect.sql_traits().indexes && plan.is_merged(table);
}

std::vector<Column> key_index_columns(const Dialect& dialect, const TableLayout& table) {
  const Column* key = table.column(Part::unique_key);
  std::vector<Column> columns;
  if (key != nullptr) columns.push_back(*key);
  if (key == nullptr ||
      (table.role == TableRole::history && dialect.sql_traits().indexes_versions)) {
    columns.push_back(*table.column(Part::ab_id));
  }
  return columns;
}

std::string key_index_sql(const Dialect& dialect, const TableLayout& table,
                          const TableName& holder) {
  // Random, because a table that the user has renamed keeps its index's name.
  const std::string name =
      shortened(fmt::format("{}{}_{}", index_prefix, random_hex(4), table.name.name),
                dialect.traits().max_name_bytes);
  const bool unique = table.column(Part::unique_key) != nullptr && table.role != TableRole::history;
  return dialect.create_index(name, holder, key_index_columns(dialect, table), unique);
}

}  // namespace culvert
