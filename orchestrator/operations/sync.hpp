#pragma once

#include <string>

#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/plan/sync_plan.hpp"
#include "orchestrator/run/relay.hpp"
#include "orchestrator/run/run_report.hpp"

namespace culvert::orchestrator {

/// Checks both configs, discovers the source's streams and plans. It changes nothing.
SyncPlan plan_sync(Pipeline& pipeline, const SyncOptions& options);

/// Plans and runs, tries again after transient failures, and records the run in the history.
/// Failures are in the report.
RunReport run_sync(Pipeline& pipeline, SyncOptions options, const RunListener& listener);

/// Records in the history a sync whose settings could not be read. `connection` needs only its name
/// and folder.
RunReport record_unstarted_sync(Connection connection, const Error& error);

}  // namespace culvert::orchestrator
