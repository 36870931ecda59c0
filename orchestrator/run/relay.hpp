#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "orchestrator/connector/connector_process.hpp"
#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/run/checkpoint_tracker.hpp"
#include "orchestrator/run/run_outcome.hpp"
#include "orchestrator/run/skipped_rows.hpp"
#include "orchestrator/run/state_keeper.hpp"

namespace culvert::orchestrator {

/// Called often while a run lasts.
using ProgressHandler = std::function<void(const RunReport&)>;

/// Runs the source's `read` into the destination's `write`, with backpressure.
class Relay {
 public:
  Relay(Pipeline& pipeline, const SyncPlan& plan, StateKeeper& keeper, RunOutcome& outcome,
        ProgressHandler on_progress);

  /// Failures and interruptions go to the RunOutcome. When it returns, both connectors are gone.
  void run(const Request& read, const Request& write);

 private:
  void await_ready();
  void transfer();
  void protect_tables_from_partial_reads();
  void note_exposure(std::size_t stream);
  void commit(const std::vector<StreamId>& streams);
  void stop_both(int signal);

  void take_from_source(const Message& message);
  void note_source_signs(const Message& message);
  void take_record(std::string_view line);
  void select_stream(StreamId stream);
  void forward_record(std::string_view line);
  void forward_state(const Json& message);
  void save_skipped(const SkippedRow& row);
  void forward_truncation(const Message& message, const Truncation& truncation);
  void serve_destination();
  void require_live_destination() const;
  void drain_source();
  void save(const std::vector<Checkpoint>& checkpoints);
  /// Serves both connectors, and forwards nothing, until `done` or for at most `limit`.
  void linger(std::chrono::milliseconds limit, const std::function<bool()>& done);
  void wait();

  Pipeline& pipeline_;
  const SyncPlan& plan_;
  StateKeeper& keeper_;
  RunOutcome& outcome_;
  WarningLog& warnings_;
  ProgressHandler on_progress_;
  CheckpointTracker tracker_;
  SkippedRows skipped_{pipeline_.home()};
  std::string run_id_;
  Clock::time_point started_ = Clock::now();

  std::optional<ConnectorProcess> destination_;
  std::optional<ConnectorProcess> source_;
  std::set<std::size_t> truncated_;  ///< Streams whose earlier keys the source has declared gone.
  bool ready_ = false;
  bool sent_completion_ = false;
  bool source_progressed_ = false;

  /// Records come in runs of one stream, so the last lookup usually serves.
  StreamId last_stream_;
  std::optional<std::size_t> last_index_;
  std::string known_record_;  ///< How that stream's records start, if they need no scan.
  std::string filtered_;
};

}  // namespace culvert::orchestrator
