#pragma once

#include <vector>

#include "connectors/shared/load/finalizer.hpp"
#include "connectors/shared/normalize/normalizer.hpp"

namespace culvert {

/// Before the commit: throws a data Error that names the field if a value does not fit its column.
void require_fit(Warehouse& warehouse, const LoadPlan& plan, const StagedTable& staged,
                 const Deviations& deviations);

/// Fills all the users' tables of one commit together, because foreign keys may tie them.
class UserTableLoad {
 public:
  explicit UserTableLoad(Warehouse& warehouse) : warehouse_(warehouse) {}

  /// `staged` is null for a reset. With `is_snapshot`, the keys that are not staged are gone. The
  /// counts go to `result`.
  void add(LoadPlan& plan, const StagedTable* staged, bool is_snapshot, StreamResult& result);
  /// Inside the caller's transaction.
  void run();
  /// After run() has thrown: the stream that it was working on.
  const LoadPlan& plan_at_fault() const { return *current_; }

 private:
  struct Entry {
    LoadPlan* plan;
    const StagedTable* staged;
    bool is_snapshot;
    StreamResult* result;
    bool reinserts = false;  ///< A changed row is deleted and inserted, and not updated.

    const UserTable& table() const { return plan->user_table->table; }
    bool has_rows() const { return staged != nullptr && staged->rows > 0; }
  };

  void put_parents_first(const std::vector<ForeignKey>& keys);
  bool can_reinsert(const Entry& entry, const std::vector<ForeignKey>& keys) const;
  void change_rows();
  void remove_gone(Entry& entry);
  void write(Entry& entry);
  void require_no_orphans(const std::vector<ForeignKey>& keys);
  std::int64_t execute(const std::string& sql);

  Warehouse& warehouse_;
  std::vector<Entry> entries_;
  bool keys_suspended_ = false;
  const LoadPlan* current_ = nullptr;
};

}  // namespace culvert
