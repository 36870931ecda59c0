#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "orchestrator/plan/sync_plan.hpp"
#include "protocol/state.hpp"

namespace culvert::orchestrator {

/// Follows STATE messages from the source to the destination and back. It does no I/O.
class CheckpointTracker {
 public:
  CheckpointTracker(const SyncPlan& plan, const CommitInterval& commit_every);

  void count_records(std::size_t stream, std::int64_t count) {
    scopes_[stream].records_since_state += count;
    scopes_.back().records_since_state += count;
  }

  /// Takes a source's STATE, `elapsed` into the run, and returns the message for the destination,
  /// if it is to see one. Throws if the state is malformed or cannot apply to this run.
  std::optional<Json> admit(Json message, std::chrono::milliseconds elapsed);
  /// Empty states for the full refreshes that sent none: some destinations flush only at a STATE.
  std::vector<Json> closing_states();

  /// Takes a destination's echo, and returns the checkpoints that are now safe for Culvert to
  /// save. An echo also vouches for the earlier states of its stream.
  std::vector<Checkpoint> acknowledge(const Json& message);
  /// Those of streams that no catalog lists. They are kept from the destination, and are safe once
  /// the run has succeeded.
  std::vector<Checkpoint> private_checkpoints() const { return private_state_.checkpoints(); }

  /// Whether the streams have one position between them.
  bool is_shared() const;
  bool asked_for_commit() const { return asked_for_commit_; }
  bool awaits_echo() const;

 private:
  struct Pending {
    std::int64_t id = 0;
    Checkpoint sent;
    std::optional<Checkpoint> to_save;
  };

  /// One stream, or all of them together.
  struct Scope {
    std::int64_t records_since_state = 0;
    std::int64_t records_since_commit = 0;
    std::chrono::milliseconds last_commit{};
    bool has_state = false;
    std::deque<Pending> pending;
  };

  Scope& scope_of(const Checkpoint& checkpoint);
  void require_one_kind(StateKind kind);
  bool commit_is_due(Scope& scope, std::chrono::milliseconds elapsed) const;
  Checkpoint typed(const Checkpoint& legacy) const;
  void stamp(Json& state, Scope& scope);
  void await_echo(Scope& scope, Checkpoint sent, std::optional<Checkpoint> to_save) const;

  const SyncPlan& plan_;
  CommitInterval commit_every_;
  std::vector<Scope> scopes_;  ///< One for each stream, then one for shared state.
  std::optional<StateKind> kind_;
  std::int64_t last_id_ = 0;
  bool asked_for_commit_ = false;
  SavedState private_state_;
};

}  // namespace culvert::orchestrator
