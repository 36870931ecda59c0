#include "orchestrator/operations/dry_run.hpp"

#include <algorithm>

#include "orchestrator/operations/schema_review.hpp"
#include "orchestrator/operations/sync.hpp"

namespace culvert::orchestrator {
namespace {

/// Only a dry run warns. A sync loads such a table if its records are sparse, and otherwise fails.
void warn_of_wide_tables(const Inspection& inspection, WarningLog& warnings) {
  for (const Inspection::Stream& stream : inspection.streams) {
    for (const Json& table : stream.tables.items()) {
      if (!table.contains("width_problem")) continue;
      warnings.add(Warning::about(
          stream.id, WarningCode::wide_stream,
          fmt::format(
              "its table '{}' may be too wide: {}. Such a record fails the run. Choose fields "
              "with globs in `columns:` or `exclude:`, or keep them all with `tables: raw`",
              table["name"].text(), table["width_problem"].text())));
    }
  }
}

}  // namespace

Preview dry_run(Pipeline& pipeline, const SyncOptions& options) {
  const SyncPlan plan = plan_sync(pipeline, options);
  if (!plan.refusals().empty()) throw Error(plan.refusals()[0].error);
  Inspection inspection = make_state_keeper(pipeline)->inspect(plan.destination_catalog());
  Json schema_changes = Json::array();
  review_schema(pipeline, plan, options, inspection, schema_changes);
  const SavedState state = plan.state_to_resume(inspection.state);
  if (plan.capabilities().inspect && !plan.capabilities().state) {
    inspection = pipeline.destination().inspect(plan.destination_catalog());
  }

  warn_of_wide_tables(inspection, pipeline.warnings());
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
  return {std::move(previews), std::move(schema_changes)};
}

}  // namespace culvert::orchestrator
