#pragma once

#include <optional>

#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/plan/sync_plan.hpp"

namespace culvert::orchestrator {

/// What the connection has written so far, whichever streams it now has.
Inspection inspect_connection(Pipeline& pipeline);

/// For a source that can use it: the tables of earlier runs, and the state that this one resumes.
std::optional<Inspection> stored_for_discovery(Pipeline& pipeline, const SyncOptions& options);

}  // namespace culvert::orchestrator
