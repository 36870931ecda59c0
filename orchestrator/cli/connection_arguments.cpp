#include "orchestrator/cli/connection_arguments.hpp"

#include <filesystem>

#include "orchestrator/connection/connection_file.hpp"
#include "orchestrator/connection/short_form.hpp"
#include "orchestrator/launch/programs.hpp"

namespace culvert::orchestrator {

Option file_option() { return {"FILE", "", "The connection file; by default culvert.yaml"}; }

Option stream_option() {
  return {"--stream", "GLOB", "Only the streams with this NAME, NAMESPACE.NAME or glob",
          {},         false,  true};
}

Option allow_code_option() { return {"--allow-code", "", "Let a manifest run Python of its own"}; }

Option protocol_option(const std::string& name) {
  return {name, "PROTOCOL", "What it speaks, if its name misleads", {"airbyte", "singer"}};
}

void choose_protocol(Endpoint& endpoint, const Arguments& arguments, const std::string& option) {
  if (const auto name = arguments.find(option)) endpoint.protocol = *protocol_names.find(*name);
}

std::vector<Option> end_options() {
  return {{"SOURCE", "", "A URL, a path, or a connector such as airbyte:NAME", {}, true},
          {"DESTINATION",
           "",
           "The same; a path that ends in .db is SQLite, and - prints JSON Lines",
           {},
           true},
          {"--source-config", "JSON_FILE", "Settings for the source"},
          {"--destination-config", "JSON_FILE", "Settings for the destination"},
          protocol_option("--source-protocol"),
          protocol_option("--destination-protocol"),
          allow_code_option()};
}

std::vector<Option> connector_options() {
  return {{"CONNECTOR",
           "",
           "A name such as file or destination-postgres, or airbyte:NAME and the like",
           {},
           true},
          {"--destination", "", "It is a destination, whatever its name suggests"},
          protocol_option("--protocol"),
          allow_code_option()};
}

Endpoint named_connector(const Arguments& arguments) {
  const Role role = arguments.has("--destination") ? Role::destination : Role::source;
  const std::string text = arguments.get("CONNECTOR");
  // Here a path to a program means that program, and not the file connector reading it.
  const bool is_program = text.find_first_of("/.") != std::string::npos &&
                          find_on_path(std::filesystem::absolute(text));
  Endpoint endpoint = parse_connector_name(is_program ? "command:" + text : text, role);
  if (is_named_like(endpoint, "destination") || is_named_like(endpoint, "target")) {
    endpoint.role = Role::destination;
  }
  choose_protocol(endpoint, arguments, "--protocol");
  endpoint.allow_code = arguments.has("--allow-code");
  return endpoint;
}

Connection connection_from_file(const Arguments& arguments, const std::set<std::string>& unused) {
  return read_connection_file(arguments.find("FILE").value_or(default_connection_file), unused);
}

Connection connection_from_ends(const Arguments& arguments, const std::string& name) {
  Connection connection =
      connection_with(parse_short_form(arguments.get("SOURCE"), Role::source), name);
  connection.destination = parse_short_form(arguments.get("DESTINATION"), Role::destination);
  connection.source.config_file = arguments.find("--source-config").value_or("");
  connection.destination.config_file = arguments.find("--destination-config").value_or("");
  connection.source.allow_code = arguments.has("--allow-code");
  choose_protocol(connection.source, arguments, "--source-protocol");
  choose_protocol(connection.destination, arguments, "--destination-protocol");
  return connection;
}

Connection connection_with(const Endpoint& endpoint, const std::string& name) {
  Connection connection{
      .name = name, .folder = std::filesystem::current_path(), .from_command_line = true};
  (endpoint.role == Role::source ? connection.source : connection.destination) = endpoint;
  return connection;
}

}  // namespace culvert::orchestrator
