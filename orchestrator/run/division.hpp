#pragma once

// With `jobs`, a source that cannot read in parallel by itself runs as several processes.

#include <vector>

#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/plan/sync_plan.hpp"

namespace culvert::orchestrator {

/// The `read` of each process, with some of the streams and their state. It is just `whole` where a
/// division could do harm. `saved` is all the state that the connection has.
std::vector<Request> divide_read(Pipeline& pipeline, const SyncPlan& plan, const Request& whole,
                                 const SavedState& saved, bool source_is_indivisible);

/// Whether a state is more than the position of a stream that the source lists. Several processes
/// would overwrite each other's.
bool is_common_state(const SyncPlan& plan, const Checkpoint& checkpoint);

}  // namespace culvert::orchestrator
