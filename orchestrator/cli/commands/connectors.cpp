#include <filesystem>

#include "orchestrator/cli/command.hpp"
#include "orchestrator/cli/terminal.hpp"
#include "orchestrator/events/log.hpp"
#include "orchestrator/events/wording.hpp"
#include "orchestrator/operations/search.hpp"
#include "orchestrator/run/run_report.hpp"
#include "protocol/json_absent.hpp"

namespace culvert::orchestrator {
namespace {

int run(const Arguments& arguments) {
  Home home(std::filesystem::current_path());
  const std::string word = arguments.find("WORD").value_or("");
  const Search search = search_connectors(word, home);

  Json connectors = Json::array();
  Table table({"END", "KIND", "VERSION", "RUNTIME", "SUPPORT", "LICENCE", "NAME"});
  for (const Listing& each : search.connectors) {
    const std::string kind(role_names[each.role]);
    const std::string runtime(runtime_names[each.runtime]);
    // The Hub's variant is no version.
    const std::string version = each.end.starts_with("meltano:") ? "" : each.version;
    table.add({each.end, kind, version, runtime, each.support, each.license, each.title});
    connectors.push_back(Json::object({{"end", each.end},
                                       {"kind", kind},
                                       {"version", unless_empty(version)},
                                       {"runtime", runtime},
                                       {"support_level", unless_empty(each.support)},
                                       {"license", unless_empty(each.license)},
                                       {"title", unless_empty(each.title)},
                                       {"documentation", unless_empty(each.documentation)}}));
  }
  Json errors = Json::array();
  for (const Error& failure : search.failures) errors.push_back(secrets().mask(failure.what()));
  print_result(
      arguments, Json::object({{"connectors", connectors}, {"errors", errors}}),
      search.connectors.empty()
          ? printable(fmt::format("No connector matches '{}'.{}", word, search.advice)) + "\n"
          : table.render());
  for (const Error& failure : search.failures) log(LogLevel::error, failure.what());
  return search.failures.empty() ? exit_done : exit_failed;
}

}  // namespace

Command connectors_command() {
  return {"connectors",
          "Search the bundled connectors, Airbyte's registry and Meltano Hub",
          {{"WORD", "", "A part of the name; by default all are listed"}},
          {"culvert connectors stripe"},
          run};
}

}  // namespace culvert::orchestrator
