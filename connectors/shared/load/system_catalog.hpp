#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "protocol/table_layout.hpp"

namespace culvert {

/// Starts the name of every index that Culvert makes.
inline constexpr std::string_view index_prefix = "_airbyte_idx_";

/// What the database itself says of a table.
struct TableFacts {
  std::vector<std::string> columns;  ///< In order. Empty if there is no such table.
  bool indexed = false;              ///< It has Culvert's index.
  /// Each column's type, in any spelling that tells two types apart. Only a database without
  /// transactional DDL needs them, to tell whether a killed run's ALTER took effect.
  std::map<std::string, std::string> types = {};

  bool exists() const { return !columns.empty(); }
  bool has(const std::string& column) const { return std::ranges::count(columns, column) > 0; }
};

/// A foreign key that deletes or changes the rows of `follower` when those of `table` are deleted.
struct Cascade {
  std::string name;
  TableName table;
  TableName follower;
};

/// A database's own account of its tables, and of what users have built on them. Nothing here
/// changes anything, or needs a lock.
class SystemCatalog {
 public:
  virtual ~SystemCatalog() = default;

  /// The tables, views and whatever else a new table's lower-case name would clash with. A schema
  /// that does not exist has none.
  virtual std::vector<std::string> relation_names(const std::string& schema) = 0;
  /// Inside a transaction, the table must exist.
  virtual TableFacts describe(const TableName& table) = 0;

  /// The users' objects that would forbid this change of a column, or be lost by it, each named as
  /// in "view report". `to` is null if the column is to be dropped.
  virtual std::vector<std::string> blockers(const TableName& table, const Column& from,
                                            const Column* to) = 0;
  /// The cascades that our DELETE statements would set off.
  virtual std::vector<Cascade> cascades() = 0;
  /// Whether a change of type would make the table look empty to a transaction that is open.
  virtual bool retyping_disturbs_readers(const TableName& table) = 0;
};

}  // namespace culvert
