#include "orchestrator/cli/connection_arguments.hpp"
#include "orchestrator/connection/short_form.hpp"
#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/run/run_report.hpp"
#include "orchestrator/terminal/format.hpp"
#include "orchestrator/terminal/log.hpp"

namespace culvert::orchestrator {
namespace {

RunReport check_end(Pipeline& pipeline, Role role) {
  try {
    (role == Role::source ? pipeline.source() : pipeline.destination()).check();
    return {};
  } catch (const Error& error) {
    log(LogLevel::error, error.what());
    return {.error = error};
  }
}

int run(const Arguments& arguments) {
  Pipeline pipeline(connection_from_file(arguments));
  const Connection& connection = pipeline.connection();
  RunReport overall;
  Json ends = Json::object();
  Table table({"END", "CONNECTOR", "STATUS"});
  for (const Endpoint* end : {&connection.source, &connection.destination}) {
    const RunReport report = check_end(pipeline, end->role);
    if (!overall.error) overall = report;
    Json json = report.to_json();
    json.erase("streams");
    ends.set(role_names[end->role], json.set("connector", short_name(*end)));
    table.add(
        {std::string(role_names[end->role]), short_name(*end), report.error ? "failed" : "ok"});
  }
  Json result = overall.to_json();
  result.erase("streams");
  result.merge(ends);
  print_result(arguments, result, table.render());
  return overall.exit_code();
}

}  // namespace

Command check_command() {
  return {
      "check", "Test both ends of a connection", {file_option()}, {"culvert check shop.yaml"}, run};
}

}  // namespace culvert::orchestrator
