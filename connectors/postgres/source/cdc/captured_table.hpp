#pragma once

#include <functional>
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
  Oid file = 0;              ///< Changes when it is rewritten or truncated.
  std::uint32_t writer = 0;  ///< The transaction that last changed its row in pg_class,
  std::int64_t command = 0;  ///< and the command within it.
  /// A publication that has it without all its columns, so that REPLICA IDENTITY FULL would make
  /// UPDATE and DELETE fail.
  std::string partial_publication;
  std::vector<std::string> filled_columns;  ///< Added with a value for the rows of the time.
};

/// A partition at any level.
struct Partition {
  Oid oid = 0;
  std::string sql_name;
  std::int64_t link = 0;            ///< Changes when it is attached again.
  bool may_predate_parent = false;  ///< It has rows, and became a partition after it was created.
};

/// The table itself, or a partitioned table above it: a publication can have it through either.
struct Ancestor {
  Oid oid = 0;
  Oid schema = 0;
  std::string ties;  ///< Changes when it moves to another schema or parent, even there and back.
};

/// An index that keeps its columns unique at every moment.
struct UniqueKey {
  std::string id;
  std::vector<std::string> columns;
};

class Publication;

/// A relation, with what decides whether the log can describe its changes.
struct CapturedTable {
  Relation relation;  ///< Without the columns that the log leaves out.
  std::vector<Leaf> leaves;
  std::vector<Partition> partitions;
  std::vector<Ancestor> ancestors;
  std::vector<UniqueKey> unique_keys;
  std::int64_t oldest_running_transaction = 0;  ///< On the server, when it was inspected.
  bool owned = false;                           ///< The user may publish it.

  /// Why its changes cannot be captured under this key, with the remedy; empty if they can.
  std::string problem(const std::vector<std::string>& key) const;
  /// What to run now to avoid such a problem later; usually empty.
  std::string advice() const;
  /// The ids of the indexes that keep its configured key unique.
  std::vector<std::string> key_guards() const;
  /// The name of one of its generated columns of this kind; empty if it has none.
  std::string generated_column(char kind) const;
  std::int64_t dropped_columns() const {
    return relation.last_attribute - std::ssize(relation.attributes);
  }

 private:
  std::string needs_full_identity(std::string_view reason,
                                  const std::function<bool(const Leaf&)>& needs) const;
};

using CapturedTables = std::map<StreamId, CapturedTable>;

CapturedTables inspect_tables(postgres::Connection& connection, const Relations& relations,
                              const Publication& publication);

}  // namespace culvert::postgres_source::cdc
