#pragma once

#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/plan/sync_plan.hpp"

namespace culvert::orchestrator {

/// Follows `on_schema_change`: warns of the differences from what is `stored`, or throws a
/// configuration Error. Before either, it lists them in `differences`.
void review_schema(Pipeline& pipeline, const SyncPlan& plan, const SyncOptions& options,
                   const Inspection& stored, Json& differences);

}  // namespace culvert::orchestrator
