#pragma once

#include <map>
#include <string>
#include <vector>

#include "connectors/postgres/source/relation.hpp"

namespace culvert::postgres_source::cdc {

/// A table that holds rows, and so appears in the log: an ordinary one, or a leaf partition.
struct Leaf {
  Oid oid = 0;
  std::string sql_name;
  bool logged = false;
  bool full_identity = false;
  std::vector<std::string> identity;  ///< Otherwise, the columns that the log keeps of an old row.
  bool deferrable_key = false;
  std::vector<std::vector<std::string>> deferrable_uniques;
  bool may_have_large_values = false;
  bool has_large_values = false;
  Oid file = 0;                             ///< Changes when it is rewritten or truncated.
  std::vector<std::string> filled_columns;  ///< Added with a value for the rows of the time.
};

/// A partition at any level.
struct Partition {
  Oid oid = 0;
  std::string sql_name;
  std::int64_t link = 0;            ///< Changes when it is attached again.
  bool may_predate_parent = false;  ///< It has rows, and became a partition after it was created.
};

/// A relation, with what decides whether the log can describe its changes.
struct CapturedTable {
  Relation relation;  ///< Without the columns that the log leaves out.
  std::vector<Leaf> leaves;
  std::vector<Partition> partitions;
  bool owned = false;  ///< The user may publish it.

  /// Why its changes cannot be captured under this key, with the remedy; empty if they can.
  std::string problem(const std::vector<std::string>& key) const;
  /// What to run now to avoid such a problem later; usually empty.
  std::string advice() const;
};

using CapturedTables = std::map<StreamId, CapturedTable>;

CapturedTables inspect_tables(postgres::Connection& connection, const Relations& relations);

}  // namespace culvert::postgres_source::cdc
