#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "orchestrator/plan/sync_plan.hpp"
#include "orchestrator/run/run_report.hpp"
#include "protocol/messages.hpp"

namespace culvert::orchestrator {

/// Gathers the evidence of one attempt, and alone decides which streams are complete. It does no
/// I/O. Of several errors the first counts, because later ones are usually its consequences.
class RunOutcome {
 public:
  explicit RunOutcome(const SyncPlan& plan);

  const RunReport& report() const { return report_; }

  void count_records(std::size_t stream, std::int64_t count, std::int64_t bytes) {
    StreamReport& report = report_.streams[stream];
    report.records += count;
    report.bytes += bytes;
    if (report.phase != Phase::failed) report.phase = Phase::reading;
  }
  void count_skipped(std::size_t stream, const std::string& saved_in) {
    ++report_.streams[stream].skipped;
    report_.streams[stream].skipped_file = saved_in;
  }
  /// A STATE of this stream alone, which covers its records so far.
  void note_checkpoint(std::size_t stream) {
    checkpointed_[stream] = report_.streams[stream].records;
  }
  void note(const EstimateTrace& trace);
  void note(const StatusTrace& trace);
  void note(const RetainedLog& log) { report_.retained_log_bytes = log.bytes; }
  /// A failure of the source, in one stream or in general.
  void note_source_error(const Error& error, const std::optional<StreamId>& stream);
  /// The streams have one position between them, and so complete together or not at all.
  void note_shared_state() { shared_state_ = true; }

  bool has_failed(std::size_t stream) const {
    return report_.streams[stream].phase == Phase::failed;
  }
  /// Whether reading on is of no use.
  bool must_abort() const;
  /// Once a source has exited: fails the streams whose output may have been cut short.
  void refuse_unfinished_streams();
  /// Once the source has exited and all its output has been seen: the streams to send COMPLETE for.
  std::vector<StreamId> complete_streams();

  void note(const StreamResult& result);
  void note(const Comparison& comparison);
  /// A checkpoint has been saved: of one stream, or of all.
  void note_saved(const std::optional<StreamId>& stream);
  /// The destination has read everything and exited 0.
  void note_destination_success();
  /// The destination may have committed without saying so.
  void note_lost_commit() { report_.commit_unknown = true; }
  /// Learns the truth about a lost commit from what the destination holds now.
  void settle_lost_commit(const Inspection& inspection, const ConfiguredCatalog& sent);

  /// Any other failure. It ends the attempt.
  void fail(const Error& error);
  void interrupt(int signal, const Error& error);
  /// Ends the attempt: a stream that is not done has failed.
  RunReport conclude();

 private:
  void fail_stream(std::size_t stream, const Error& error);
  void refuse_empty_streams();

  const SyncPlan& plan_;
  RunReport report_;
  std::vector<std::int64_t> checkpointed_;             ///< Records, per stream.
  std::vector<std::optional<StreamStatus>> statuses_;  ///< The last of each stream.
  bool sends_starts_ = false;
  std::optional<Error> first_error_;
  std::optional<Error> error_before_commit_;
  bool source_failed_ = false;
  bool stream_failed_ = false;
  bool shared_state_ = false;
};

}  // namespace culvert::orchestrator
