#pragma once

#include "orchestrator/operations/sync.hpp"

namespace culvert::orchestrator {

/// Takes each run's report. One that is not `eventful` has changed nothing, and has nothing new to
/// say.
using ResultListener = std::function<void(const RunReport& report, bool eventful)>;

/// Starts a sync at each `interval`, until a signal comes or the settings need mending. Returns the
/// exit code.
int follow(Pipeline& pipeline, SyncOptions options, std::chrono::milliseconds interval,
           const RunListener& listener, const ResultListener& on_result);

}  // namespace culvert::orchestrator
