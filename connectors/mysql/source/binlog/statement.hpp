// What a statement in the log means for rows. It reads no more of one than it needs to, and what it
// does not understand counts as a change. Pure.

#pragma once

#include <optional>
#include <set>

#include "connectors/mysql/source/binlog/events.hpp"

namespace culvert::mysql_source::binlog {

/// One part of an ALTER TABLE.
struct ColumnChange {
  enum class Kind { add, drop, redefine };

  Kind kind = Kind::add;
  std::string name;
  std::string new_name = {};
  std::optional<std::string> after = {};  ///< The column that it now follows; empty for none.
  bool is_conditional = false;            ///< IF EXISTS, or IF NOT EXISTS.
  bool fills_rows = false;                ///< It has a default, or is generated.
};

struct Statement {
  enum class Kind {
    other,  ///< It may still replace tables.
    begin,
    commit,
    rollback,
    rollback_to_savepoint,
    xa_start,
    xa_end,
    xa_commit,
    xa_rollback,
    truncate,
    alter,
    write,  ///< It changes rows, which the log then lacks.
  };

  Kind kind = Kind::other;
  std::string xid = {};
  /// The table that is truncated or altered, or all that a write may have named as its target.
  std::vector<StreamId> tables = {};
  /// Names that may now mean another table. An empty one stands for all in its database.
  std::vector<StreamId> replaced = {};
  std::set<std::string> words = {};  ///< Of a write, in lower case.

  std::vector<ColumnChange> columns = {};
  std::string obscure_clause = {};  ///< The start of one that may have changed anything.
  bool adds_cascade = false;
  bool drops_constraint = false;

  static Statement parse(const Query& query);
};

}  // namespace culvert::mysql_source::binlog
