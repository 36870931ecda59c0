#pragma once

#include <map>
#include <string>
#include <vector>

#include "connectors/postgres/connection.hpp"
#include "connectors/postgres/source/types.hpp"
#include "connectors/shared/extract/table.hpp"

namespace culvert::postgres_source {

struct Attribute {
  std::int64_t number = 0;
  Encoding encoding;
  char generated = '\0';  ///< 's' if stored, 'v' if virtual.
  bool has_default = false;
};

/// A table or view as PostgreSQL's catalogs describe it.
struct Relation {
  extract::Table table;                         ///< With the columns that the user may read.
  std::map<std::string, Attribute> attributes;  ///< Of all its columns.
  std::int64_t last_attribute = 0;
  Oid oid = 0;
  char kind = 'r';  ///< pg_class.relkind
  bool is_partition = false;
  bool is_hypertable = false;  ///< TimescaleDB keeps its rows in tables that inherit from it.
  /// Changes when the rows' xmin could lose its meaning. Empty if xmin cannot be read.
  std::string storage;

  bool is_table() const { return kind == 'r' || kind == 'p'; }
  std::string sql_name() const;
  /// Leaves out tables that inherit from this one, which are streams of their own.
  std::string sql_own_rows() const {
    return (kind == 'r' && !is_hypertable ? "ONLY " : "") + sql_name();
  }
  /// For a FROM clause: its own rows or its query, under its name.
  std::string sql_from() const;
  bool has_row(postgres::Connection& connection, std::string_view condition) const;
  /// Whether a row that meets `condition` is certainly older than `transaction`. Such a row
  /// survives VACUUM FULL and CLUSTER, but no ALTER TABLE that rewrites the table.
  bool has_row_before(postgres::Connection& connection, std::int64_t transaction,
                      std::string_view condition = "true") const;
  /// Notes that the user may not see all its rows.
  void warn_of_row_security();
};

using Relations = std::map<StreamId, Relation>;

/// Every relation in `schema`, or if that is empty in any schema but the system's.
Relations find_relations(postgres::Connection& connection, TypeCatalog& types,
                         const std::string& schema);

/// A stream made of a query, inside a transaction. What is wrong with it becomes its `problem`.
Relation describe_query(postgres::Connection& connection, TypeCatalog& types,
                        const StreamId& stream, const std::string& sql);

/// Those of `streams` that exist.
Relations find_relations(postgres::Connection& connection, TypeCatalog& types,
                         const std::vector<StreamId>& streams);

}  // namespace culvert::postgres_source
