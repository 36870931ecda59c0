#pragma once

#include <string>
#include <vector>

#include "connectors/shared/load/load_plan.hpp"

namespace culvert {

/// The statements that move staged rows into a user's table. By then no key is staged twice.
class UserTableSql {
 public:
  UserTableSql(const Dialect& dialect, const LoadPlan& plan, std::string staging);

  /// Each is empty if the column needs no such check. This one fails if a value cannot be cast.
  std::string try_cast(const UserTablePlan::Feed& feed) const;
  /// A staged value that the column would alter.
  std::string select_altered(const UserTablePlan::Feed& feed) const;
  std::string select_null(const UserTablePlan::Feed& feed) const;

  std::string count_live() const;
  std::string delete_all() const;
  /// The rows whose keys are staged as deletes, or else as live rows.
  std::string delete_staged(bool deletes) const;
  std::string delete_unstaged() const;
  /// Empty if there are no columns but the key.
  std::string update() const;
  std::string insert(bool only_new_keys) const;

 private:
  std::string value_of(const UserTablePlan::Feed& feed) const;
  /// The staged rows as "s", with a column for each feed.
  std::string staged_rows(bool deletes) const;
  /// The table's key columns, and the values of "s" that they must equal.
  std::vector<std::pair<std::string, std::string>> key_pairs() const;
  std::string keys_match() const;

  const Dialect& dialect_;
  const UserTablePlan& plan_;
  std::string table_;
  std::string staging_;
  std::string deletes_;  ///< 1 or 0.
};

/// A row of the key's table that has no parent, as texts.
std::string select_orphan(const Dialect& dialect, const ForeignKey& key, const std::string& only);

}  // namespace culvert
