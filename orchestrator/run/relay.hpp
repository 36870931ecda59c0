#pragma once

#include <functional>
#include <list>
#include <optional>
#include <set>
#include <string>

#include "orchestrator/connector/connector_process.hpp"
#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/run/checkpoint_tracker.hpp"
#include "orchestrator/run/run_outcome.hpp"
#include "orchestrator/run/skipped_rows.hpp"
#include "orchestrator/run/source_lane.hpp"
#include "orchestrator/run/state_keeper.hpp"

namespace culvert::orchestrator {

/// What a run tells its caller while it lasts.
struct RunListener {
  std::function<void(const RunReport&)> on_progress;  ///< Called often.
  /// Gets JSON Lines if the destination is standard output. What it throws fails the run.
  std::function<void(std::string_view)> on_rows;
};

/// Runs the source's `read` into the destination's `write`, with backpressure.
class Relay {
 public:
  Relay(Pipeline& pipeline, const SyncPlan& plan, StateKeeper& keeper, RunOutcome& outcome,
        RunListener listener);

  /// Failures and interruptions go to the RunOutcome. When it returns, all connectors are gone.
  /// A comparison may have `changes` to read after the others.
  void run(const std::vector<Request>& reads, const Request& write,
           const std::optional<Request>& changes = std::nullopt);
  /// Whether the run has failed because it had several `reads` of a source that cannot be divided.
  bool found_indivisible() const { return found_indivisible_; }

 private:
  void await_ready();
  void transfer();
  void transfer_changes(const Request& read);
  bool has_whole_sample() const {
    return plan_.limit() && sampled_streams_ == plan_.streams().size();
  }
  void end_sample();
  void require_independent_lanes();
  [[noreturn]] void give_up_division(std::string_view reason);
  void protect_tables_from_partial_reads();
  void note_exposure(std::size_t stream);
  void commit(const std::vector<StreamId>& streams);
  void await_commit();
  void stop_both(int signal);

  bool is_congested() const;
  bool sources_ended();
  void serve_source(SourceLane& lane);
  /// Returns whether the message shows that the source is at work.
  bool take_from_source(SourceLane& lane, const Message& message);
  void note_source_signs(const SourceLane& lane, const Message& message);
  void forward_record(SourceLane& lane, const Message& message);
  void forward_state(const SourceLane& lane, const Json& message);
  void save_skipped(const SkippedRow& row);
  void forward_truncation(const Message& message, const Truncation& truncation);
  void serve_destination();
  void append_row(std::string& rows) const;
  void require_live_destination() const;
  void drain_sources();
  void save(const std::vector<Checkpoint>& checkpoints);
  /// Serves both connectors, and forwards nothing, until `done` or for at most `limit`.
  void linger(std::chrono::milliseconds limit, const std::function<bool()>& done);
  void wait();

  Pipeline& pipeline_;
  const SyncPlan& plan_;
  StateKeeper& keeper_;
  RunOutcome& outcome_;
  WarningLog& warnings_;
  RunListener listener_;
  CheckpointTracker tracker_;
  SkippedRows skipped_{pipeline_.home()};
  std::string run_id_;
  Clock::time_point started_ = Clock::now();

  std::optional<ConnectorProcess> destination_;
  std::list<SourceLane> sources_;
  bool is_divided_ = false;
  bool found_indivisible_ = false;
  std::set<std::size_t> truncated_;  ///< Streams whose earlier keys the source has declared gone.
  bool ready_ = false;
  bool reads_changes_ = false;
  bool sent_completion_ = false;
  std::size_t sampled_streams_ = 0;  ///< Those that have reached the limit.
};

}  // namespace culvert::orchestrator
