#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "connectors/shared/load/load_plan.hpp"

namespace culvert {

/// A connection's state during one run: what was stored, and where the source has got to since.
class RunState {
 public:
  /// Throws a configuration Error if only some of the streams under one LEGACY state must restart.
  RunState(std::vector<StateRow> rows, std::vector<LoadPlan>& plans);

  /// What the source starts from, with every checkpoint since.
  const SavedState& current() const { return current_; }
  const StateRow& row(const LoadPlan& plan) { return row(plan.id(), plan.after.target.label()); }
  const StateRow& shared_row() { return row({}, ""); }
  /// The greatest `_airbyte_ab_id` that this connection has stored.
  std::string last_ab_id() const;

  /// Throws a transient Error if a version has moved since `inspect` reported it.
  void require_versions(const RunOptions& run);
  /// Throws a configuration Error for a stream that has missed changes under GLOBAL state.
  void require_no_gap(const RunOptions& run);
  /// Forgets the planned streams' state, and what they share if no other stream is left.
  void clear(RunAction action);
  void apply(const Checkpoint& checkpoint) {
    current_.apply(checkpoint);
    has_moved_ = true;
  }

  /// The stored rows as this object knows them. Saving changes them, so after a rollback they must
  /// be restored.
  using Rows = std::map<std::pair<StreamId, std::string>, StateRow>;
  const Rows& rows() const { return rows_; }
  void restore(Rows rows) { rows_ = std::move(rows); }

  /// In the transaction of the rows. Each throws a `locked` Error if this run is stale.
  void save(StateStore& store, const LoadPlan& plan, const std::string& run_id,
            const std::string& last_ab_id);
  /// Saves what belongs to no one stream.
  void save_shared(StateStore& store, const std::string& run_id);
  /// After a sync has moved a GLOBAL state: marks the streams that it has left out.
  void save_absences(StateStore& store);

 private:
  StateRow& row(const StreamId& stream, const std::string& target);
  bool covers_all_streams() const;
  void drop_state_of_restarted_streams();

  std::vector<LoadPlan>& plans_;
  Rows rows_;
  SavedState current_;
  bool has_moved_ = false;
};

/// All of a connection's state, whichever streams it now has.
Inspection inspect_connection(const std::vector<StateRow>& rows,
                              const std::vector<StreamLayout>& layouts,
                              const std::string& connection);

}  // namespace culvert
