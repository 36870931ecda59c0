#pragma once

#include <string>

#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/plan/sync_plan.hpp"
#include "orchestrator/run/history_entry.hpp"
#include "orchestrator/run/relay.hpp"
#include "orchestrator/run/run_report.hpp"

namespace culvert::orchestrator {

/// Checks both configs, discovers the source's streams and plans. It changes nothing.
SyncPlan plan_sync(Pipeline& pipeline, const SyncOptions& options);

/// The pause after a failure starts at the first, and doubles up to the second.
inline constexpr std::chrono::milliseconds first_backoff = std::chrono::seconds(1);
inline constexpr std::chrono::milliseconds max_backoff = std::chrono::minutes(1);

/// Plans and runs, tries again after transient failures, records the run in the history, and runs
/// its hook. Failures are in the report.
RunReport run_sync(Pipeline& pipeline, const SyncOptions& options, const RunListener& listener);
/// The same without the hook. It ends `history`.
RunReport run_recorded_sync(Pipeline& pipeline, SyncOptions options, const RunListener& listener,
                            HistoryEntry& history);

/// After a Relay's run: if the destination may have committed without saying so, asks it.
void settle_lost_commit(StateKeeper& keeper, const SyncPlan& plan, const ConfiguredCatalog& sent,
                        RunOutcome& outcome);

/// Records a sync whose settings could not be read, and runs its hook. `connection` is as
/// salvage_connection() gives it.
RunReport record_unstarted_sync(Connection connection, const Error& error);

}  // namespace culvert::orchestrator
