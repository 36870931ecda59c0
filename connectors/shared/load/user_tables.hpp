#pragma once

// What a database must say and do for `tables: existing`.

#include <optional>
#include <string>
#include <vector>

#include "protocol/table_layout.hpp"
#include "protocol/text.hpp"
#include "support/sql.hpp"

namespace culvert {

/// SQL with gaps for a staged value.
struct Conversion {
  std::vector<std::string> parts;

  bool empty() const { return parts.empty(); }
  std::string of(const std::string& value) const { return empty() ? value : join(parts, value); }
};

struct UserColumn {
  std::string name;
  std::string sql_type;  ///< Of a domain, its base type.
  bool generated = false;
  bool only_inserted = false;  ///< An UPDATE may not set it.
  /// Makes any staged value one of this type, or fails. Empty if storing it does that.
  Conversion cast = {};
  Conversion collation = {};  ///< Lets a comparison use the column's index.
  /// If storing may quietly change a value: the value that it would store, and the whole one.
  Conversion kept = {};
  Conversion whole = {};
  bool replaces_null = false;  ///< Storing NULL would quietly give another value.
  std::string sequence =
      {};  ///< That its default draws from, if the database does not keep it ahead.
};

/// A table that the user has made.
struct UserTable {
  TableName name;
  std::vector<UserColumn> columns;
  bool has_triggers = false;    ///< Some that our changes will fire.
  std::string only = {};        ///< The word that keeps a statement from the tables that inherit.
  std::string overriding = {};  ///< What lets an INSERT give values to identity columns.
};

struct ForeignKey {
  std::string name;
  TableName table;
  std::vector<std::string> columns;
  TableName parent;
  std::vector<std::string> parent_columns;
};

/// For rows of the name, the schema, table and column, and the parent's three, in the order of each
/// key's columns.
std::vector<ForeignKey> group_foreign_keys(const std::vector<SqlRow>& rows);

class UserTables {
 public:
  virtual ~UserTables() = default;

  /// Empty if there is no such table. Throws a configuration Error for one that cannot be loaded
  /// safely.
  virtual std::optional<UserTable> find(const TableName& name) = 0;
  virtual std::vector<ForeignKey> foreign_keys() = 0;
  /// Whether suspend_checks() stops the checks of foreign keys, and their cascades. The caller must
  /// then make them itself.
  virtual bool can_suspend_keys() = 0;
  /// Within the commit. It stops triggers too, where the database can.
  virtual void suspend_checks(bool suspended) = 0;
  /// Moves the column's sequence past the table's values.
  virtual void advance_sequence(const UserTable& /*table*/, const UserColumn& /*column*/) {}
};

}  // namespace culvert
