#include <functional>

#include "orchestrator/cli/connection_arguments.hpp"
#include "orchestrator/connection/short_form.hpp"
#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/run/run_report.hpp"
#include "orchestrator/run/sync_run.hpp"
#include "orchestrator/terminal/format.hpp"
#include "orchestrator/terminal/log.hpp"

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

int run(const Arguments& arguments) {
  Pipeline pipeline(connection_from_file(arguments));
  const Connection& connection = pipeline.connection();
  RunReport overall;
  Json ends = Json::object();
  Table table({"END", "CONNECTOR", "STATUS"});
  for (const Endpoint* end : {&connection.source, &connection.destination}) {
    const RunReport report = outcome_of(
        [&] { (end->role == Role::source ? pipeline.source() : pipeline.destination()).check(); });
    if (!overall.error) overall = report;
    Json json = report.to_json();
    json.erase("streams");
    ends.set(role_names[end->role], json.set("connector", short_name(*end)));
    table.add(
        {std::string(role_names[end->role]), short_name(*end), report.error ? "failed" : "ok"});
  }
  if (!overall.error) {
    overall = outcome_of([&] { check_plan(pipeline); });
    if (overall.error) table.add({"streams", "", "failed"});
  }
  Json result = overall.to_json().set("warnings", pipeline.warnings().to_json());
  result.erase("streams");
  result.merge(ends);
  print_result(arguments, result, table.render());
  return overall.exit_code();
}

}  // namespace

Command check_command() {
  return {"check",
          "Test both ends of a connection, and its streams",
          {file_option()},
          {"culvert check shop.yaml"},
          run};
}

}  // namespace culvert::orchestrator
