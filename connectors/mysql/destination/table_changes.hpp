// ALTER has no way to convert values. So they are converted into a spare column first, which one
// last ALTER puts in the old one's place along with all other changes.

#pragma once

#include "connectors/mysql/connection.hpp"
#include "connectors/mysql/destination/mysql_dialect.hpp"
#include "connectors/shared/load/warehouse.hpp"

namespace culvert::mysql {

/// The names of the indexes that hold `column`, or if that is NULL, of all.
std::vector<std::string> indexes_of(Connection& connection, const TableName& table,
                                    const SqlValue& column);

/// What change_table() would lose, set off or fail on.
std::vector<std::string> retyping_blockers(Connection& connection, const MysqlDialect& dialect,
                                           const TableName& table, const Column& from,
                                           const Column& to);

void change_table(Warehouse& warehouse, const MysqlDialect& dialect, const TableChange& change);

}  // namespace culvert::mysql
