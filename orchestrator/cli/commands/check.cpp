
#include "orchestrator/operations/check.hpp"

#include "orchestrator/cli/connection_arguments.hpp"
#include "orchestrator/cli/terminal.hpp"
#include "orchestrator/connection/short_form.hpp"

namespace culvert::orchestrator {
namespace {

int run(const Arguments& arguments) {
  Pipeline pipeline(connection_from_file(arguments));
  const Connection& connection = pipeline.connection();
  const CheckResult checked = check_connection(pipeline);
  const RunReport& overall = checked.overall();
  Json ends = Json::object();
  Table table({"END", "CONNECTOR", "STATUS"});
  for (const Endpoint* end : {&connection.source, &connection.destination}) {
    const RunReport& report = end->role == Role::source ? checked.source : checked.destination;
    Json json = report.to_json();
    json.erase("streams");
    ends.set(role_names[end->role], json.set("connector", short_name(*end)));
    table.add(
        {std::string(role_names[end->role]), short_name(*end), report.error ? "failed" : "ok"});
  }
  if (checked.streams && overall.error) table.add({"streams", "", "failed"});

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
