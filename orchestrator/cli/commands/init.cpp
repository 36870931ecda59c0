#include "orchestrator/operations/init.hpp"

#include <filesystem>

#include "orchestrator/cli/connection_arguments.hpp"
#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/events/log.hpp"
#include "orchestrator/events/wording.hpp"
#include "orchestrator/run/run_report.hpp"

namespace culvert::orchestrator {
namespace {

int run(const Arguments& arguments) {
  const std::string folder = std::filesystem::current_path().filename();
  Pipeline pipeline(connection_from_ends(
      arguments, arguments.find("--name").value_or(folder.empty() ? "main" : folder)));
  const StarterFile file =
      start_connection_file(pipeline, arguments.get("SOURCE"), arguments.get("DESTINATION"));
  print_result(arguments, Json::object({{"text", file.text}, {"variables", file.variables}}),
               file.text);
  if (file.blanks > 0) {
    log(LogLevel::info,
        fmt::format("Fill in the {} marked REQUIRED.", format_count(file.blanks, "setting")));
  }
  for (const std::string& variable : file.variables) {
    log(LogLevel::info, fmt::format("The file holds no password: export {} to run it.", variable));
  }
  return exit_done;
}

}  // namespace

Command init_command() {
  std::vector<Option> options = end_options();
  options.push_back({"--name", "NAME", "The connection's name; by default the current folder's"});
  return {"init",
          "Print a connection file with the ends' settings and streams",
          options,
          {"culvert init postgresql://localhost/shop warehouse.db > culvert.yaml",
           "culvert init airbyte:stripe warehouse.db > culvert.yaml"},
          run};
}

}  // namespace culvert::orchestrator
