#pragma once

#include <map>
#include <string>
#include <vector>

#include "connectors/mysql/connection.hpp"
#include "connectors/mysql/source/types.hpp"

namespace culvert::mysql_source {

using mysql::Connection;
using mysql::quote_name;

/// A table, view or query as the server describes it.
struct Relation {
  extract::Table table;              ///< With the columns that the user may read.
  std::vector<TableColumn> columns;  ///< All that the user can see, in their order.
  std::vector<std::vector<std::string>> unique_keys;
  std::string kind;  ///< As information_schema has it, such as "BASE TABLE"; empty for a query.
  std::string engine;
  bool hides_columns = false;  ///< The user may not read them all.

  bool is_table() const { return kind == "BASE TABLE" || kind == "SYSTEM VERSIONED"; }
  /// Whether a snapshot covers it.
  bool is_transactional() const { return engine == "InnoDB"; }
  /// Names of columns do not differ by case. Null if there is none.
  const TableColumn* column(std::string_view name) const;
  /// Notes that the user may not read some columns.
  void warn_of_hidden_columns();
};

using Relations = std::map<StreamId, Relation>;

std::string sql_name(const StreamId& table);
/// For a FROM clause: the table, or `query` under its name.
std::string sql_from(const StreamId& table, const std::string& query);
/// "Run: GRANT ... TO the user;"
std::string grant_advice(Connection& connection, std::string_view privileges,
                         std::string_view scope);

/// Every relation in `database`, or if that is empty in any but the system's.
Relations find_relations(Connection& connection, const std::string& database);
/// Those of `tables` that exist.
Relations find_relations(Connection& connection, const std::vector<StreamId>& tables);
/// A stream made of a query. What is wrong with it becomes its `problem`.
Relation describe_query(Connection& connection, const StreamId& stream, const std::string& sql);

}  // namespace culvert::mysql_source
