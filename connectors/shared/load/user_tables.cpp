#include "connectors/shared/load/user_tables.hpp"

namespace culvert {

std::vector<ForeignKey> group_foreign_keys(const std::vector<SqlRow>& rows) {
  std::vector<ForeignKey> keys;
  for (const SqlRow& row : rows) {
    const TableName table{*row[1], *row[2]};
    if (keys.empty() || keys.back().name != row[0] || keys.back().table != table) {
      keys.push_back({.name = *row[0], .table = table, .parent = {*row[4], *row[5]}});
    }
    keys.back().columns.push_back(*row[3]);
    keys.back().parent_columns.push_back(*row[6]);
  }
  return keys;
}

}  // namespace culvert
