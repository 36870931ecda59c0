#include "orchestrator/operations/compare.hpp"

#include <algorithm>

#include "orchestrator/operations/upkeep.hpp"
#include "support/digest.hpp"

namespace culvert::orchestrator {
namespace {

/// An incremental read without state gives the records that a first sync would. But a log's would
/// set up replication, and a database's would sort the table for nothing.
Request full_read(Pipeline& pipeline, const SyncPlan& plan) {
  const bool is_database = Capabilities::from_spec(pipeline.source().spec()).queries;
  Request read{Verb::read, plan.source_catalog()};
  for (ConfiguredStream& stream : read.catalog.streams) {
    if (!is_database && !stream.reads_log()) continue;
    stream.sync_mode = SyncMode::full_refresh;
    stream.destination_sync_mode = DestinationSyncMode::append;
    stream.options.lookback.clear();
  }
  return read;
}

/// It comes after the full read, so it has every change that the full read saw.
std::optional<Request> read_of_changes(const SyncPlan& plan, const SavedState& saved) {
  if (!plan.has_incremental_stream()) return std::nullopt;
  Request read{Verb::read, plan.source_catalog(), plan.state_to_resume(saved)};
  std::erase_if(read.catalog.streams,
                [](const ConfiguredStream& stream) { return !stream.incremental(); });
  return read;
}

void require_synced(const Inspection& stored) {
  if (std::ranges::any_of(stored.streams, [](const Inspection::Stream& stream) {
        return stream.state_version > 0;
      }))
    return;
  throw Error(ErrorKind::configuration,
              "nothing has been loaded that could be compared. Run `culvert sync` first");
}

RunReport attempt(Pipeline& pipeline, const SyncPlan& plan, const RunListener& listener) {
  const std::unique_ptr<StateKeeper> keeper = make_state_keeper(pipeline);
  Request write{Verb::write, plan.destination_catalog()};
  const SavedState saved = keeper->begin_sync(write.catalog, require_synced);
  write.catalog.options.run_id = random_hex(16);

  RunOutcome outcome(plan);
  Relay(pipeline, plan, *keeper, outcome, listener)
      .run({full_read(pipeline, plan)}, write, read_of_changes(plan, saved));
  settle_lost_commit(*keeper, plan, write.catalog, outcome);
  RunReport report = outcome.conclude();
  if (report.error && report.signal == 0 && !report.commit_unknown && report.records() == 0)
    throw Error(*report.error);
  return report;
}

Json stream_result(const StreamReport& stream, bool with_samples) {
  const Comparison& found = *stream.comparison;
  Json json = stream_json(stream.id);
  json.merge(Json::object({{"records", stream.records},
                           {"missing", found.missing},
                           {"extra", found.extra},
                           {"different", found.different},
                           {"pending", found.pending}}));
  if (!with_samples) return json;
  for (const char* kind : {"missing", "extra", "different"})
    json.at("samples").set(kind,
                           found.samples.contains(kind) ? found.samples[kind] : Json::array());
  return json;
}

}  // namespace

std::int64_t CompareResult::differences() const {
  std::int64_t count = 0;
  for (const StreamReport& stream : run.streams)
    count += stream.comparison.value_or(Comparison()).differences();
  return count;
}

int CompareResult::exit_code() const {
  if (run.error) return run.exit_code();
  return repairs || differences() == 0 ? exit_done : exit_finding;
}

Json CompareResult::to_json(bool with_samples) const {
  Json json = run.to_sync_json();
  for (const char* key : {"run_id", "schema_changes", "retained_log_bytes", "selection"})
    json.erase(key);
  if (exit_code() == exit_finding) json.set("status", "different");
  json.set("repaired", repairs && !run.error && differences() > 0).set("streams", Json::array());
  for (const StreamReport& stream : run.streams) {
    if (stream.comparison) json.at("streams").push_back(stream_result(stream, with_samples));
  }
  return json;
}

CompareResult run_compare(Pipeline& pipeline, const std::vector<std::string>& streams, bool repairs,
                          const RunListener& listener) {
  const Clock::time_point started = Clock::now();
  HistoryEntry history(pipeline, repairs ? "repair" : "compare");
  CompareResult result{{.connection = pipeline.connection().name}, repairs};
  try {
    require_upkeep(pipeline, "a comparison");
    const SyncPlan plan = plan_sync(
        pipeline, {.streams = streams, .action = repairs ? RunAction::repair : RunAction::compare});
    wait_for_turn([&] { result.run.add_attempt(attempt(pipeline, plan, listener)); });
  } catch (const std::exception& exception) {
    result.run.add_attempt(failed_report(exception));
  }
  result.run.warnings = pipeline.warnings().to_json();
  result.run.duration = std::chrono::floor<std::chrono::milliseconds>(Clock::now() - started);
  history.end(result.to_json(false));
  return result;
}

}  // namespace culvert::orchestrator
