#include "orchestrator/run/relay.hpp"

#include <algorithm>
#include <csignal>
#include <iterator>
#include <utility>

#include "orchestrator/events/log.hpp"
#include "orchestrator/events/wording.hpp"
#include "orchestrator/run/division.hpp"

namespace culvert::orchestrator {
namespace {

using namespace std::chrono_literals;

/// With this much waiting for the destination, the source is not read.
constexpr std::size_t max_unsent_bytes = std::size_t{1} << 20;
/// For a source that has shown a failure to give its reason, and for echoes already on their way.
constexpr auto last_words_grace = 1s;

bool ended(const std::optional<ConnectorProcess>& process) { return !process || process->status(); }

}  // namespace

Relay::Relay(Pipeline& pipeline, const SyncPlan& plan, StateKeeper& keeper, RunOutcome& outcome,
             RunListener listener)
    : pipeline_(pipeline),
      plan_(plan),
      keeper_(keeper),
      outcome_(outcome),
      warnings_(pipeline.warnings()),
      listener_(std::move(listener)),
      tracker_(plan, plan.commit_every()) {}

void Relay::run(const std::vector<Request>& reads, const Request& write,
                const std::optional<Request>& changes) {
  is_divided_ = reads.size() > 1;
  run_id_ = write.catalog.options.run_id;
  int signal = 0;
  const auto guarded = [&](const std::function<void()>& step) {
    try {
      step();
    } catch (const Interrupted& interruption) {
      signal = interruption.signal;
      outcome_.interrupt(signal, as_error(interruption));
    } catch (const std::exception& exception) {
      outcome_.fail(as_error(exception));
    }
  };
  guarded([&] {
    destination_.emplace(pipeline_.destination(), write);
    if (plan_.capabilities().inspect) await_ready();
    warnings_.require_none();
    for (const Request& read : reads) sources_.emplace_back(pipeline_, plan_, read);
    transfer();
    if (!outcome_.must_abort()) require_independent_lanes();
    if (!outcome_.must_abort()) protect_tables_from_partial_reads();
    if (!outcome_.must_abort() && changes) transfer_changes(*changes);
    if (const auto complete = outcome_.complete_streams(); !complete.empty()) {
      commit(complete);
      keeper_.note_success(write.catalog, outcome_.report());
    }
  });
  if (!destination_) return;
  // A second signal, or more trouble, goes straight to SIGKILL.
  guarded([&] { stop_both(signal); });

  const auto failure = destination_->failure();
  const bool answered = destination_->reported_failure()
                            ? failure->kind() != ErrorKind::commit_unknown
                            : destination_->status() && destination_->status()->success();
  // A signal may have come too late to stop the commit.
  if (signal != 0 && sent_completion_ && answered && !failure && plan_.capabilities().state)
    outcome_.note_destination_success();
  if (plan_.capabilities().state && !answered && plan_.run_options().action != RunAction::compare &&
      (sent_completion_ || tracker_.asked_for_commit())) {
    outcome_.note_lost_commit();
  }
  destination_.reset();
  sources_.clear();
}

void Relay::await_ready() {
  for (serve_destination(); !ready_; serve_destination()) {
    require_live_destination();
    wait();
  }
}

bool Relay::is_congested() const { return destination_->unsent_bytes() >= max_unsent_bytes; }

bool Relay::sources_ended() {
  return std::ranges::all_of(sources_,
                             [](SourceLane& lane) { return lane.process().status().has_value(); });
}

void Relay::transfer() {
  while (true) {
    for (SourceLane& lane : sources_) serve_source(lane);
    if (has_whole_sample() && !outcome_.must_abort()) return end_sample();
    if (outcome_.must_abort()) linger(last_words_grace, [&] { return sources_ended(); });
    for (SourceLane& lane : sources_) {
      if (const auto& status = lane.process().status(); status && !status->success()) {
        outcome_.note_source_error(*lane.process().failure(), std::nullopt);
      }
    }
    if (outcome_.must_abort()) return;

    serve_destination();
    warnings_.require_none();
    // Only the side that the other is waiting for can be idle.
    if (!is_congested()) destination_->note_progress();
    require_live_destination();
    if (sources_ended()) return;
    for (SourceLane& lane : sources_) lane.process().require_progress();
    // They take turns at being first, because a slow destination may leave room for only one.
    sources_.splice(sources_.end(), sources_, sources_.begin());
    wait();
  }
}

void Relay::transfer_changes(const Request& read) {
  outcome_.refuse_unfinished_streams();
  if (outcome_.must_abort()) return;
  reads_changes_ = true;
  destination_->send(changes_follow_message());
  sources_.clear();
  sources_.emplace_back(pipeline_, plan_, read);
  transfer();
}

/// What the source says of being stopped is no failure, but a credential that it rotates still
/// counts.
void Relay::end_sample() {
  for (SourceLane& lane : sources_) {
    ConnectorProcess& source = lane.process();
    if (!source.status()) source.signal(SIGTERM);
    for (const auto deadline = Clock::now() + last_words_grace;
         !source.status() && Clock::now() < deadline;) {
      source.pump();
      try {
        while (source.next() != nullptr) continue;
      } catch (const Error&) {
        break;
      }
      if (!source.status()) wait();
    }
  }
  sources_.clear();
  for (const PlannedStream& stream : plan_.streams())
    outcome_.note(StatusTrace{stream.id(), StreamStatus::complete});
}

void Relay::serve_source(SourceLane& lane) {
  lane.process().pump();
  bool progressed = false;
  while (!is_congested() && !outcome_.must_abort() && !has_whole_sample()) {
    const Message* const message = lane.next();
    if (message == nullptr) break;
    progressed |= take_from_source(lane, *message);
  }
  if (progressed || is_congested()) lane.process().note_progress();
}

bool Relay::take_from_source(SourceLane& lane, const Message& message) {
  if (message.type == MessageType::record) {
    forward_record(lane, message);
    return true;
  }
  note_source_signs(lane, message);
  warnings_.require_none();
  if (message.type == MessageType::state && !message.failure) {
    if (!compares(plan_.run_options().action)) forward_state(lane, message.json);
    return true;
  }
  if (const auto truncation = Truncation::from_message(message.json)) {
    if (!lane.is_for_another_lane(truncation->stream)) forward_truncation(message, *truncation);
  } else if (const auto row = SkippedRow::from_message(message.json)) {
    if (!lane.is_for_another_lane(row->stream) && !reads_changes_) save_skipped(*row);
    return true;
  }
  return false;
}

void Relay::note_source_signs(const SourceLane& lane, const Message& message) {
  if (message.failure) {
    // Trouble with another lane's stream may have cost this one rows, of any of its own.
    const std::optional<StreamId>& stream = message.failure->stream;
    outcome_.note_source_error(message.failure->error.within(pipeline_.source().label()),
                               stream && lane.is_for_another_lane(*stream) ? std::nullopt : stream);
  } else if (const auto status = StatusTrace::from_message(message.json)) {
    if (!lane.is_for_another_lane(status->stream)) outcome_.note(*status);
  } else if (const auto estimate = EstimateTrace::from_message(message.json)) {
    outcome_.note(*estimate);
  } else if (const auto retained = RetainedLog::from_message(message.json)) {
    outcome_.note(*retained);
    log(plan_.is_following() ? LogLevel::debug : LogLevel::info,
        fmt::format("the replication slot '{}' retains {} of log", retained->slot,
                    format_bytes(retained->bytes)),
        pipeline_.source().name());
  }
}

void Relay::forward_record(SourceLane& lane, const Message& message) {
  const std::optional<std::size_t> index = lane.stream_of(message);
  if (!index) return;
  const PlannedStream& stream = plan_.streams()[*index];
  if (!message.skimmed && lane.process().record().refers_to_file) {
    outcome_.note_source_error(
        Error(ErrorKind::configuration,
              "stream '{}': the source is set to transfer files, and Culvert would load only their "
              "names. Set its delivery method to records, or deselect the stream",
              stream.id().label()),
        stream.id());
  }
  const std::int64_t sent = outcome_.report().streams[*index].records;
  if (outcome_.has_failed(*index) || sent == plan_.limit()) return;
  std::string_view line = message.line;
  if (!message.skimmed && !stream.transform.changes_nothing()) {
    try {
      line = stream.transform.apply(line, lane.process().record());
    } catch (const Error& error) {
      return outcome_.note_source_error(error.within("stream '" + stream.id().label() + "'"),
                                        stream.id());
    }
    if (line.empty()) return;
  }
  if (sent + 1 == plan_.limit()) ++sampled_streams_;
  // A destination that cannot be inspected may store rows as they come.
  if (sent == 0 && !plan_.capabilities().inspect) {
    note_exposure(*index);
  }
  destination_->send(line);
  if (reads_changes_) return;
  outcome_.count_records(*index, message.lines, std::ssize(line) - (message.lines - 1));
  tracker_.count_records(*index, message.lines);
}

void Relay::forward_state(const SourceLane& lane, const Json& message) {
  try {
    const Checkpoint checkpoint = Checkpoint::from_json(message["state"]);
    if (is_divided_ && plan_.has_incremental_stream() && is_common_state(plan_, checkpoint)) {
      give_up_division("its streams share their state");
    }
    const auto stream = checkpoint.stream();
    if (stream && lane.is_for_another_lane(*stream)) return;
    // A commit of this state could keep rows of a stream that has failed.
    const auto index = stream ? plan_.find(*stream) : std::nullopt;
    if (index && outcome_.has_failed(*index)) return;
    if (index) outcome_.note_checkpoint(*index);
    const auto elapsed = std::chrono::floor<std::chrono::milliseconds>(Clock::now() - started_);
    const auto admitted = tracker_.admit(message, elapsed);
    if (tracker_.is_shared()) outcome_.note_shared_state();
    if (admitted && !outcome_.must_abort()) destination_->send(*admitted);
  } catch (const Error& error) {
    throw error.within(pipeline_.source().label());
  }
}

void Relay::save_skipped(const SkippedRow& row) {
  const auto index = plan_.find(row.stream);
  if (!index) return;
  // Its text may hold what is excluded, hashed or filtered out.
  skipped_.save(run_id_, row, !plan_.streams()[*index].transform.withholds_data());
  outcome_.count_skipped(*index, skipped_.path());
}

void Relay::forward_truncation(const Message& message, const Truncation& truncation) {
  const auto index = plan_.find(truncation.stream);
  if (!index || outcome_.has_failed(*index)) return;
  truncated_.insert(*index);
  if (plan_.capabilities().state) return destination_->send(message.line);
  if (!keeper_.holds_rows(plan_.streams()[*index].for_destination)) return;
  warnings_.add(Warning::about(truncation.stream, WarningCode::stale_rows,
                               "it was truncated at the source or read again, and this destination "
                               "keeps its old rows. Empty the table there, and run " +
                                   command_for("state clear", truncation.stream)));
  warnings_.require_none();
}

/// A stream that came only from another lane's process is read as a part of one of that lane's.
void Relay::require_independent_lanes() {
  for (const SourceLane& lane : sources_) {
    for (const std::size_t stream : lane.trespasses()) {
      if (outcome_.report().streams[stream].records > 0) continue;
      give_up_division(fmt::format("stream '{}' comes only together with another",
                                   plan_.streams()[stream].id().label()));
    }
  }
}

void Relay::give_up_division(std::string_view reason) {
  found_indivisible_ = true;
  throw Error(ErrorKind::protocol,
              "{}, so the source cannot run as several processes. Set `jobs: 1`", reason);
}

void Relay::protect_tables_from_partial_reads() {
  const RunAction action = plan_.run_options().action;
  if (action == RunAction::compare) return;
  for (std::size_t i = 0; i < plan_.streams().size(); ++i) {
    const PlannedStream& stream = plan_.streams()[i];
    const LoadMode mode = stream.for_destination.load_mode();
    const bool replaces = action == RunAction::repair || mode == LoadMode::replace ||
                          mode == LoadMode::snapshot_history || truncated_.contains(i);
    if (!replaces || outcome_.report().streams[i].records > 0 || stream.may_be_emptied) continue;
    if (!warnings_.is_partial(stream.id()) || !keeper_.holds_rows(stream.for_destination)) continue;
    outcome_.note_source_error(
        Error(ErrorKind::data,
              "stream '{}': this read may be partial, and found no rows, so the table was left as "
              "it was. If it really is to be emptied, write `allow_empty: true` in a connection "
              "file",
              stream.id().label()),
        stream.id());
  }
}

void Relay::note_exposure(std::size_t stream) {
  keeper_.note_exposure(plan_.streams()[stream].for_destination);
}

void Relay::serve_destination() {
  destination_->pump();
  std::vector<Checkpoint> safe;
  std::string rows;
  while (const Message* const message = destination_->next()) {
    if (message->type == MessageType::record) {
      if (pipeline_.connection().destination.uses_standard_stream()) append_row(rows);
    } else if (message->type == MessageType::state) {
      destination_->note_progress();
      try {
        std::ranges::move(tracker_.acknowledge(message->json), std::back_inserter(safe));
      } catch (const Error& error) {
        throw error.within(pipeline_.destination().label());
      }
    } else if (const auto result = StreamResult::from_message(message->json)) {
      destination_->note_progress();
      outcome_.note(*result);
    } else if (const auto comparison = Comparison::from_message(message->json)) {
      destination_->note_progress();
      outcome_.note(*comparison);
    } else if (is_ready_message(message->json)) {
      ready_ = true;
    }
  }
  if (!rows.empty()) listener_.on_rows(rows);
  save(safe);
}

/// A connector's own output is taken by the protocol, so it sends the rows back for us to print.
void Relay::append_row(std::string& rows) const {
  const RecordView& record = destination_->record();
  std::string_view data = record.data.text;
  if (plan_.streams().size() > 1) {
    rows += fmt::format(R"({{"_airbyte_stream":{}{})", Json(record.stream_id().label()).dump(),
                        record.fields.empty() ? "" : ",");
    data.remove_prefix(1);
  }
  rows.append(data) += '\n';
}

void Relay::save(const std::vector<Checkpoint>& checkpoints) {
  if (checkpoints.empty()) return;
  keeper_.save(checkpoints);
  for (const Checkpoint& checkpoint : checkpoints) outcome_.note_saved(checkpoint.stream());
}

void Relay::require_live_destination() const {
  if (const auto failure = destination_->failure()) throw Error(*failure);
  if (destination_->status() && !destination_->consumed_input()) {
    throw Error(ErrorKind::protocol, "{}: `write` exited with code 0 before its input ended",
                pipeline_.destination().label());
  }
  destination_->require_progress();
}

void Relay::commit(const std::vector<StreamId>& streams) {
  for (std::size_t i = 0; i < plan_.streams().size() && plan_.capabilities().inspect; ++i) {
    if (outcome_.report().streams[i].records > 0) note_exposure(i);
  }
  for (const Json& state : tracker_.closing_states()) destination_->send(state);
  for (const StreamId& stream : streams) {
    destination_->send(StatusTrace{stream, StreamStatus::complete}.to_message());
  }
  destination_->close_input();
  destination_->note_progress();
  sent_completion_ = true;
  await_commit();
  outcome_.note_destination_success();
  save(tracker_.private_checkpoints());
  if (tracker_.awaits_echo()) {
    warnings_.add(
        WarningCode::rows_may_repeat,
        "the destination did not echo the last state, so the next run will read some rows again");
  }
}

/// A signal is how following ends, so there the first one waits until the outcome is known.
void Relay::await_commit() {
  int postponed = 0;
  for (serve_destination(); !destination_->status(); serve_destination()) {
    require_live_destination();
    try {
      wait();
    } catch (const Interrupted& interruption) {
      if (!plan_.is_following() || postponed != 0) throw;
      postponed = interruption.signal;
    }
  }
  if (postponed != 0) std::raise(postponed);
  require_live_destination();
}

void Relay::stop_both(int signal) {
  for (SourceLane& lane : sources_) {
    if (!lane.process().status()) lane.process().signal(signal != 0 ? signal : SIGTERM);
  }
  bool patient = false;
  if (!plan_.capabilities().state) {
    // It would take the end of its input for success, so it never sees one.
    if (signal == 0)
      linger(last_words_grace, [&] { return ended(destination_) || !tracker_.awaits_echo(); });
    destination_->signal(signal != 0 ? signal : SIGKILL);
  } else if (destination_->is_idle() || (signal != 0 && sent_completion_)) {
    destination_->signal(signal != 0 ? signal : SIGTERM);
  } else {
    // Without COMPLETE it drops its staging tables. Unless we are in a hurry, it may take its time.
    destination_->close_input();
    patient = signal == 0;
  }
  linger(stop_grace, [&] { return sources_ended() && ended(destination_); });
  sources_.clear();
  if (patient) {
    linger(pipeline_.connection().idle_timeout, [&] { return ended(destination_); });
  }
}

/// Their rotated credentials and their reasons still matter.
void Relay::drain_sources() {
  sources_.remove_if([&](SourceLane& lane) {
    lane.process().pump();
    try {
      while (const Message* const message = lane.process().next())
        note_source_signs(lane, *message);
      return false;
    } catch (const Error& error) {
      outcome_.fail(error);
      return true;
    }
  });
}

void Relay::linger(std::chrono::milliseconds limit, const std::function<bool()>& done) {
  for (const auto deadline = Clock::now() + limit; Clock::now() < deadline; wait()) {
    drain_sources();
    serve_destination();
    if (done()) return;
  }
}

void Relay::wait() {
  listener_.on_progress(outcome_.report());
  wait_for_events();
}

}  // namespace culvert::orchestrator
