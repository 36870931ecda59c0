#include "orchestrator/run/run_outcome.hpp"

#include <algorithm>

namespace culvert::orchestrator {

RunOutcome::RunOutcome(const SyncPlan& plan)
    : plan_(plan), checkpointed_(plan.streams().size()), statuses_(plan.streams().size()) {
  for (const PlannedStream& stream : plan.streams()) report_.streams.push_back({stream.id()});
}

void RunOutcome::note(const EstimateTrace& trace) {
  if (const auto index = plan_.find(trace.stream)) report_.streams[*index].estimate = trace.rows;
}

void RunOutcome::note(const StatusTrace& trace) {
  const auto index = plan_.find(trace.stream);
  if (!index || has_failed(*index)) return;
  statuses_[*index] = trace.status;
  sends_starts_ = sends_starts_ || trace.status == StreamStatus::started;
  const bool incomplete = trace.status == StreamStatus::incomplete;
  stream_failed_ = stream_failed_ || incomplete;
  report_.streams[*index].phase = incomplete                               ? Phase::failed
                                  : trace.status == StreamStatus::complete ? Phase::staged
                                                                           : Phase::reading;
}

void RunOutcome::note_source_error(const Error& error, const std::optional<StreamId>& stream) {
  if (const auto index = stream ? plan_.find(*stream) : std::nullopt) {
    fail_stream(*index, error);
  } else {
    source_failed_ = true;
    fail(error);
  }
}

void RunOutcome::fail_stream(std::size_t stream, const Error& error) {
  StreamReport& report = report_.streams[stream];
  report.phase = Phase::failed;
  if (!report.error) report.error = error;
  stream_failed_ = true;
  fail(error);
}

bool RunOutcome::must_abort() const {
  return (source_failed_ || stream_failed_) &&
         (shared_state_ || !plan_.run_options().continue_on_error);
}

void RunOutcome::refuse_empty_streams() {
  for (std::size_t i = 0; i < report_.streams.size(); ++i) {
    const PlannedStream& stream = plan_.streams()[i];
    const RunAction action = plan_.run_options().action;
    const bool empties =
        action == RunAction::repair || (action == RunAction::sync && !stream.incremental());
    if (!empties || stream.for_destination.options.allow_empty) continue;
    if (report_.streams[i].records > 0 || has_failed(i)) continue;
    fail_stream(i, Error(ErrorKind::data,
                         "stream '{}': the source sent no records, and `allow_empty: false` keeps "
                         "the table as it was",
                         stream.id().label()));
  }
}

/// A source that says when its streams start also says when they end. If it has not, its output was
/// cut short, whatever its exit code.
void RunOutcome::refuse_unfinished_streams() {
  for (std::size_t i = 0; i < report_.streams.size(); ++i) {
    const bool unfinished = statuses_[i] ? statuses_[i] < StreamStatus::complete
                                         : sends_starts_ && report_.streams[i].records == 0;
    if (!unfinished || has_failed(i)) continue;
    fail_stream(i, Error(ErrorKind::protocol,
                         "stream '{}': the source exited without reporting it as COMPLETE, so its "
                         "output may have been cut short. Run again; if the source cannot read "
                         "this stream, deselect it",
                         report_.streams[i].id.label()));
  }
}

std::vector<StreamId> RunOutcome::complete_streams() {
  // After a failure, only the source's own word shows that it got to the end of a stream.
  // And the state that it never sent may have been the one for all streams.
  for (std::size_t i = 0; i < report_.streams.size(); ++i) {
    StreamReport& stream = report_.streams[i];
    const bool would_repeat = plan_.streams()[i].incremental() && stream.records > checkpointed_[i];
    if (source_failed_ && (stream.phase != Phase::staged || would_repeat))
      stream.phase = Phase::failed;
  }
  if (!must_abort()) refuse_unfinished_streams();
  if (!must_abort()) refuse_empty_streams();
  if (must_abort()) return {};
  std::vector<StreamId> complete;
  for (StreamReport& stream : report_.streams) {
    if (stream.phase == Phase::failed) continue;
    stream.phase = Phase::committing;
    complete.push_back(stream.id);
  }
  error_before_commit_ = first_error_;
  return complete;
}

void RunOutcome::note(const StreamResult& result) {
  const auto index = plan_.find(result.id);
  if (!index) return;
  if (result.error) {
    fail_stream(*index, *result.error);
    if (!error_before_commit_) error_before_commit_ = result.error;
    return;
  }
  StreamReport& stream = report_.streams[*index];
  stream.committed = stream.counted = true;
  stream.inserted += result.inserted;
  stream.updated += result.updated;
  stream.deleted += result.deleted;
  stream.changed_values += result.changed_values;
  if (!result.tables.empty()) stream.tables = result.tables;
}

void RunOutcome::note(const Comparison& comparison) {
  if (const auto index = plan_.find(comparison.id)) report_.streams[*index].comparison = comparison;
}

void RunOutcome::note_saved(const std::optional<StreamId>& stream) {
  if (const auto index = stream ? plan_.find(*stream) : std::nullopt) {
    report_.streams[*index].committed = true;
  } else if (!stream) {
    for (StreamReport& report : report_.streams) report.committed = true;
  }
}

void RunOutcome::note_destination_success() {
  if (must_abort()) return;
  for (StreamReport& stream : report_.streams) {
    if (stream.phase != Phase::committing) continue;
    stream.phase = Phase::done;
    stream.committed = true;
  }
}

void RunOutcome::settle_lost_commit(const Inspection& inspection, const ConfiguredCatalog& sent) {
  const std::string& run_id = sent.options.run_id;
  report_.commit_unknown = false;
  bool finished = false;
  for (const Inspection::Stream& held : inspection.streams) {
    const auto index = plan_.find(held.id);
    if (!index) continue;
    StreamReport& stream = report_.streams[*index];
    if (held.run_id == run_id) {
      stream.phase = Phase::done;
      stream.committed = finished = true;
    } else if (held.run_id.starts_with(run_id + "/")) {
      stream.committed = true;
    } else if (held.state_version != sent.streams[*index].options.state_version.value_or(0)) {
      report_.commit_unknown = true;  // Another run has written since.
    }
  }
  if (finished &&
      std::ranges::count(report_.streams, Phase::committing, &StreamReport::phase) == 0) {
    first_error_ = error_before_commit_;
  } else if (!report_.commit_unknown && first_error_ &&
             first_error_->kind() == ErrorKind::commit_unknown) {
    first_error_ = Error(ErrorKind::transient, "{}. That commit turned out not to have happened",
                         first_error_->what());
  }
}

void RunOutcome::fail(const Error& error) {
  if (!first_error_) first_error_ = error;
}

void RunOutcome::interrupt(int signal, const Error& error) {
  report_.signal = signal;
  fail(error);
}

RunReport RunOutcome::conclude() {
  for (std::size_t i = 0; i < report_.streams.size(); ++i) {
    StreamReport& stream = report_.streams[i];
    if (has_failed(i) && !stream.error && !source_failed_) {
      fail_stream(i, Error(ErrorKind::system, "stream '{}': the source reported it as INCOMPLETE",
                           stream.id.label()));
    }
  }
  for (StreamReport& stream : report_.streams) {
    if (stream.phase == Phase::done) continue;
    stream.phase = Phase::failed;
    fail(Error(ErrorKind::system, "stream '{}' was not committed", stream.id.label()));
  }
  for (const Refusal& refusal : plan_.refusals()) {
    report_.streams.push_back(
        {.id = refusal.stream, .phase = Phase::failed, .error = refusal.error});
    fail(refusal.error);
  }
  report_.error = first_error_;
  return report_;
}

}  // namespace culvert::orchestrator
