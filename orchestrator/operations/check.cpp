#include "orchestrator/operations/check.hpp"

#include <functional>

#include "orchestrator/events/log.hpp"
#include "orchestrator/operations/sync.hpp"

namespace culvert::orchestrator {
namespace {

RunReport outcome_of(const std::function<void()>& step) {
  try {
    step();
    return {};
  } catch (const Error& error) {
    log(LogLevel::error, error.what());
    return {.error = error};
  }
}

/// Makes the checks of a sync that need both ends.
void check_plan(Pipeline& pipeline) {
  const SyncPlan plan = plan_sync(pipeline, {.list_refusals = true});
  for (const Refusal& refusal : plan.refusals()) {
    if (refusal.source_problem.empty()) throw Error(refusal.error);
    pipeline.warnings().add(
        Warning::about(refusal.stream, WarningCode::stream_problem, refusal.source_problem));
  }
  if (!plan.streams().empty()) make_state_keeper(pipeline)->inspect(plan.destination_catalog());
}

}  // namespace

CheckResult check_connection(Pipeline& pipeline) {
  CheckResult result{outcome_of([&] { pipeline.source().check(); }),
                     outcome_of([&] { pipeline.destination().check(); })};
  if (!result.overall().error) result.streams = outcome_of([&] { check_plan(pipeline); });
  return result;
}

}  // namespace culvert::orchestrator
