#pragma once

#include "orchestrator/cli/command.hpp"
#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/plan/sync_plan.hpp"

namespace culvert::orchestrator {

/// Makes every check that a sync would make before reading, and prints the plan.
int dry_run(Pipeline& pipeline, const SyncOptions& options, const Arguments& arguments);

}  // namespace culvert::orchestrator
