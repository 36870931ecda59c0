#include "orchestrator/cli/command.hpp"
#include "orchestrator/run/run_report.hpp"
#include "orchestrator/scaffold/new_connector.hpp"

namespace culvert::orchestrator {
namespace {

int run(const Arguments& arguments) {
  const Role role = arguments.get("KIND") == "source" ? Role::source : Role::destination;
  const NewConnector connector =
      write_new_connector(role, arguments.get("NAME"), arguments.find("--lang").value_or("python"));
  Json files = Json::array();
  for (const auto& file : connector.files) files.push_back(file.first);
  print_result(
      arguments,
      Json::object({{"status", "succeeded"},
                    {"folder", connector.folder},
                    {"files", files},
                    {"end", connector.end},
                    {"test", connector.test}}),
      fmt::format("Wrote {0}, which works against a sample API. Its README.md says what to "
                  "change. To test it:\n  cd {0} && {1}\n",
                  connector.folder, connector.test));
  return exit_done;
}

}  // namespace

Command new_command() {
  return {"new",
          "Write a working connector for a REST API, to start from",
          {{"KIND", "", "What it is", {"source", "destination"}, true},
           {"NAME", "", "It goes into the new folder KIND-NAME", {}, true},
           {"--lang", "LANGUAGE", "By default python", connector_languages()}},
          {"culvert new source billing --lang manifest", "culvert new destination crm --lang go"},
          run};
}

}  // namespace culvert::orchestrator
