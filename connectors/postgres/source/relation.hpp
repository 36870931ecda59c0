#pragma once

#include <map>
#include <string>
#include <vector>

#include "connectors/extract/table.hpp"
#include "connectors/postgres/connection.hpp"
#include "connectors/postgres/source/types.hpp"

namespace culvert::postgres_source {

struct Attribute {
  std::int64_t number = 0;  ///< Rises with each column added, and is never reused.
  Oid type = 0;
  Encoding encoding;
  bool generated = false;
  bool has_default = false;
  std::int64_t version = 0;  ///< Changes with any ALTER of the column.
};

/// A table or view as PostgreSQL's catalogs describe it.
struct Relation {
  extract::Table table;  ///< With the columns that the user may read.
  std::map<std::string, Attribute> attributes;
  std::vector<std::string> denied_columns;
  std::int64_t last_attribute = 0;
  Oid oid = 0;
  char kind = 'r';  ///< pg_class.relkind
  bool is_partition = false;
  /// Changes when the rows' xmin could lose its meaning. Empty if xmin cannot be read.
  std::string storage;

  bool is_table() const { return kind == 'r' || kind == 'p'; }
  std::string sql_name() const;
  /// Leaves out tables that inherit from this one, which are streams of their own.
  std::string sql_own_rows() const { return (kind == 'r' ? "ONLY " : "") + sql_name(); }
};

using Relations = std::map<StreamId, Relation>;

/// Every relation in `schema`, or if that is empty in any schema but the system's.
Relations find_relations(postgres::Connection& connection, TypeCatalog& types,
                         const std::string& schema);

/// Those of `streams` that exist.
Relations find_relations(postgres::Connection& connection, TypeCatalog& types,
                         const std::vector<StreamId>& streams);

}  // namespace culvert::postgres_source
