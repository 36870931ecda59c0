#include "orchestrator/operations/dry_run.hpp"

#include <algorithm>

#include "orchestrator/operations/sync.hpp"

namespace culvert::orchestrator {

std::vector<StreamPreview> dry_run(Pipeline& pipeline, const SyncOptions& options) {
  const SyncPlan plan = plan_sync(pipeline, options);
  if (!plan.refusals().empty()) throw Error(plan.refusals()[0].error);
  Inspection inspection = make_state_keeper(pipeline)->inspect(plan.destination_catalog());
  const SavedState state = plan.state_to_resume(inspection.state);
  if (plan.capabilities().inspect && !plan.capabilities().state) {
    inspection = pipeline.destination().inspect(plan.destination_catalog());
  }

  pipeline.warnings().require_none();
  std::vector<StreamPreview> previews;
  for (const PlannedStream& planned : plan.streams()) {
    const StreamId& id = planned.for_destination.id();
    const bool has_state = !state.of(id).is_null() || !state.shared.is_null();
    previews.push_back(
        {planned.for_destination, planned.write, planned.incremental() && has_state});
    const auto found = std::ranges::find(inspection.streams, id, &Inspection::Stream::id);
    if (found != inspection.streams.end()) previews.back().tables = found->layouts();
  }
  return previews;
}

}  // namespace culvert::orchestrator
