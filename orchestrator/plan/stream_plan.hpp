#pragma once

#include <string>
#include <vector>

#include "orchestrator/plan/stream_selection.hpp"
#include "orchestrator/plan/sync_plan.hpp"

namespace culvert::orchestrator {

struct PlanContext {
  const Connection& connection;
  const Json& destination_spec;
  const Capabilities& source;
  const SyncOptions& run;
};

/// Settles one stream's mode, cursor, key and fields, or throws a configuration Error.
PlannedStream plan_stream(const SelectedStream& selected, const PlanContext& context,
                          std::vector<Warning>& warnings);

}  // namespace culvert::orchestrator
