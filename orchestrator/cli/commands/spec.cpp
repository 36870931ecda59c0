#include <algorithm>

#include "orchestrator/cli/connection_arguments.hpp"
#include "orchestrator/cli/terminal.hpp"
#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/events/wording.hpp"
#include "orchestrator/run/run_report.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

std::string type_of(const Json& schema) {
  if (schema.contains("const")) return schema["const"].dump();
  std::vector<std::string> names = schema["enum"].texts();
  if (names.empty()) names = schema["type"].texts();
  std::erase(names, "null");
  return names.empty() ? schema["type"].text() : join(names, "|");
}

void add_settings(Table& table, const Json& schema, const std::string& prefix,
                  const std::string& variant) {
  const std::vector<std::string> required = schema["required"].texts();
  for (const auto& [name, setting] : schema["properties"].members()) {
    std::vector<std::string> notes;
    if (std::ranges::count(required, name) > 0) notes.emplace_back("required");
    if (setting["airbyte_secret"].boolean()) notes.emplace_back("secret");
    if (!setting["default"].is_null()) {
      notes.push_back("default " + abbreviated(setting["default"].dump(), 30));
    }
    if (!variant.empty()) notes.push_back("for " + variant);
    table.add(
        {prefix + name, type_of(setting), join(notes, ", "),
         plain_text(setting["description"].optional_text().value_or(setting["title"].text()))});
    add_settings(table, setting, prefix + name + ".", variant);
    add_settings(table, setting["items"], prefix + name + "[].", variant);
  }
  for (const char* keyword : {"oneOf", "anyOf"}) {
    for (const Json& branch : schema[keyword].items()) {
      add_settings(table, branch, prefix, plain_text(branch["title"].text()));
    }
  }
}

std::string describe(const Listing& listing) {
  std::vector<std::string> facts{
      listing.title,   listing.version, std::string(runtime_names[listing.runtime]),
      listing.support, listing.license, listing.documentation};
  std::erase(facts, "");
  return printable(join(facts, ", ")) + "\n";
}

int run(const Arguments& arguments) {
  const Endpoint endpoint = named_connector(arguments);
  Pipeline pipeline(connection_with(endpoint, "copy"));
  Connector& connector = endpoint.role == Role::source ? pipeline.source() : pipeline.destination();
  const Json& spec = connector.spec();

  Table table({"SETTING", "TYPE", "NOTES", "DESCRIPTION"});
  add_settings(table, spec["connectionSpecification"], "", "");
  std::string text = table.render();
  if (trim(text).empty()) text = "It declares no settings.\n";
  if (const std::optional<Listing>& listing = connector.listing()) {
    text += "\n" + describe(*listing);
  } else if (endpoint.kind != ConnectorKind::bundled &&
             text.find("default ") != std::string::npos) {
    text +=
        "\nCulvert passes this connector only the defaults of required settings. `culvert init` "
        "writes the others out.\n";
  }
  print_result(arguments, spec, text);
  return exit_done;
}

}  // namespace

Command spec_command() {
  return {"spec",
          "List a connector's settings",
          connector_options(),
          {"culvert spec file", "culvert spec destination-postgres", "culvert spec airbyte:stripe",
           "culvert spec command:./source.py --json"},
          run};
}

}  // namespace culvert::orchestrator
