#include "orchestrator/operations/sync.hpp"

#include <algorithm>

#include "orchestrator/connection/file_loop.hpp"
#include "orchestrator/connector/version_warnings.hpp"
#include "orchestrator/events/log.hpp"
#include "orchestrator/events/wording.hpp"
#include "orchestrator/operations/earlier_runs.hpp"
#include "orchestrator/operations/schema_review.hpp"
#include "orchestrator/plan/stream_selection.hpp"
#include "orchestrator/run/division.hpp"
#include "orchestrator/run/history_entry.hpp"
#include "orchestrator/run/hooks.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert::orchestrator {
namespace {

/// A stream that sits out while a shared state moves on would miss those changes for good.
void require_none_left_behind(Pipeline& pipeline, const SyncPlan& plan) {
  if (plan.refusals().empty()) return;
  const Inspection written = inspect_connection(pipeline);
  for (const Refusal& refusal : plan.refusals()) {
    const bool synced =
        std::ranges::count(written.streams, refusal.stream, &Inspection::Stream::id) > 0;
    if (synced && written.state.is_shared()) throw Error(refusal.error);
  }
}

/// Sets `source_is_indivisible` in the options if it finds that out too late, and is worth
/// repeating.
RunReport attempt(Pipeline& pipeline, SyncOptions& options, const std::string& run_id,
                  std::int64_t sync_id, const RunListener& listener, Json& schema_changes) {
  const SyncPlan plan = plan_sync(pipeline, options);
  require_none_left_behind(pipeline, plan);
  const std::unique_ptr<StateKeeper> keeper = make_state_keeper(pipeline);
  Request write{Verb::write, plan.destination_catalog()};
  const SavedState saved = keeper->begin_sync(write.catalog, [&](const Inspection& stored) {
    review_schema(pipeline, plan, options, stored, schema_changes);
  });
  Request read{Verb::read, plan.source_catalog(), plan.state_to_resume(saved)};
  if (options.full_refresh && saved.kind == StateKind::global) {
    read.catalog.options.ignored_state = saved.shared;
  }
  write.catalog.options.run_id = run_id;
  for (std::size_t i = 0; i < plan.streams().size(); ++i) {
    ConfiguredStream& written = write.catalog.streams[i];
    read.catalog.streams[i].sync_id = written.sync_id = sync_id;
    read.catalog.streams[i].generation_id = written.generation_id;
    read.catalog.streams[i].minimum_generation_id = written.minimum_generation_id;
  }

  RunOutcome outcome(plan);
  if (read.state.is_shared()) outcome.note_shared_state();
  Relay relay(pipeline, plan, *keeper, outcome, listener);
  relay.run(
      divide_read(pipeline, plan, read, saved, options.source_is_indivisible || options.limit),
      write);
  options.source_is_indivisible |= relay.found_indivisible() && plan.capabilities().state;
  settle_lost_commit(*keeper, plan, write.catalog, outcome);
  return outcome.conclude();
}

void note_versions_in_use(Pipeline& pipeline) {
  try {
    for (const Connector* end : {&pipeline.source(), &pipeline.destination()}) {
      if (end->listing())
        note_version_in_use(pipeline.connection(), *end->listing(), pipeline.home());
    }
  } catch (const Error& error) {
    // The rows are committed. At worst, the next run repeats a warning.
    log(LogLevel::info, fmt::format("cannot note the connectors' versions: {}", error.what()));
  }
}

bool is_worth_retrying(const RunReport& report) {
  const auto done = std::ranges::count(report.streams, Phase::done, &StreamReport::phase);
  return report.error && report.error->kind() == ErrorKind::transient && report.signal == 0 &&
         !report.commit_unknown && (report.streams.empty() || done < std::ssize(report.streams));
}

}  // namespace

SyncPlan plan_sync(Pipeline& pipeline, const SyncOptions& options) {
  refuse_file_loop(pipeline.connection());
  WarningLog& warnings = pipeline.warnings();
  warnings.narrow_to(options.streams);
  pipeline.destination().prepare();
  const auto earlier_choices = [&] {
    std::map<StreamId, FieldChoice> choices;
    for (const Inspection::Stream& stream : inspect_connection(pipeline).streams) {
      choices[stream.id] = FieldChoice::from_json(stream.fields);
    }
    return choices;
  };
  SyncPlan plan(pipeline.connection(),
                pipeline.source().discover(stored_for_discovery(pipeline, options)),
                pipeline.destination().spec(), options, earlier_choices,
                Capabilities::from_spec(pipeline.source().spec()));
  for (const Warning& warning : plan.warnings()) warnings.add(warning);
  for (const PlannedStream& planned : plan.streams()) {
    const Stream& stream = planned.for_source.stream;
    const CommitInterval& interval = plan.commit_every();
    if (!interval.duration && !interval.records) break;
    if (!read_blocks_commit(pipeline.connection(), stream)) continue;
    plan.commit_once();
    warnings.add(WarningCode::setting_ignored,
                 "`commit_every` is ignored, because " + stream.hints.unblock_advice);
  }
  return plan;
}

void settle_lost_commit(StateKeeper& keeper, const SyncPlan& plan, const ConfiguredCatalog& sent,
                        RunOutcome& outcome) {
  if (!outcome.report().commit_unknown || outcome.report().signal != 0) return;
  ConfiguredCatalog catalog = plan.destination_catalog();
  catalog.options.run_id = sent.options.run_id;
  try {
    outcome.settle_lost_commit(keeper.inspect(catalog), sent);
  } catch (const Error& error) {
    log(LogLevel::error, fmt::format("cannot learn what was committed: {}", error.what()));
  } catch (const Interrupted& interruption) {
    outcome.interrupt(interruption.signal, as_error(interruption));
  }
}

RunReport record_unstarted_sync(Connection connection, const Error& error) {
  Pipeline pipeline(std::move(connection));
  RunReport report{.error = error};
  std::optional<HistoryEntry> history;
  if (!pipeline.connection().name.empty()) {
    report.connection = pipeline.connection().name;
    report.run_id = random_hex(16);
    history.emplace(pipeline, "sync").end(report.to_sync_json());
  }
  run_hook(pipeline, report, history ? &*history : nullptr);
  return report;
}

RunReport run_sync(Pipeline& pipeline, const SyncOptions& options, const RunListener& listener) {
  HistoryEntry history(pipeline, "sync");
  RunReport report = run_recorded_sync(pipeline, options, listener, history);
  run_hook(pipeline, report, &history);
  return report;
}

RunReport run_recorded_sync(Pipeline& pipeline, SyncOptions options, const RunListener& listener,
                            HistoryEntry& history) {
  const Clock::time_point started = Clock::now();
  const std::int64_t sync_id = history.id().value_or(epoch_millis_now() / 1000);
  const int retries = options.following ? 0 : pipeline.connection().retries;
  RunReport report{.connection = pipeline.connection().name};
  report.selection = options.streams;
  std::chrono::milliseconds backoff = first_backoff;
  for (int failures = 0; failures == 0 || (failures <= retries && is_worth_retrying(report));
       ++failures) {
    try {
      if (failures > 0) {
        log(LogLevel::info, fmt::format("{}. Trying again in {} ({} of {})", report.error->what(),
                                        format_duration(backoff), failures, retries));
        pause_for(std::exchange(backoff, std::min(2 * backoff, max_backoff)));
      }
      for (bool repeats = true; repeats;) {
        const bool knew = options.source_is_indivisible;
        report.run_id = random_hex(16);
        report.add_attempt(
            attempt(pipeline, options, *report.run_id, sync_id, listener, report.schema_changes));
        repeats =
            options.source_is_indivisible != knew && report.signal == 0 && !report.commit_unknown;
      }
    } catch (const std::exception& exception) {
      report.add_attempt(failed_report(exception));
    }
    // Running these again would append their rows twice.
    for (const StreamReport& stream : report.streams) {
      if (stream.phase == Phase::done) options.done.insert(stream.id);
    }
  }
  try {
    // A third-party destination may warn when it is too late to stop its commit.
    if (!report.error) pipeline.warnings().require_none();
  } catch (const Error& error) {
    report.error = error;
  }
  if (!report.error) note_versions_in_use(pipeline);
  report.warnings = pipeline.warnings().to_json();
  report.duration = std::chrono::floor<std::chrono::milliseconds>(Clock::now() - started);
  history.end(report.to_sync_json());
  return report;
}

}  // namespace culvert::orchestrator
