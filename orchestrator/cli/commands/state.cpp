// `state` and `reset`.

#include <array>
#include <cstdio>
#include <filesystem>

#include "orchestrator/cli/connection_arguments.hpp"
#include "orchestrator/cli/consent.hpp"
#include "orchestrator/cli/terminal.hpp"
#include "orchestrator/connection/connection_file.hpp"
#include "orchestrator/connection/short_form.hpp"
#include "orchestrator/events/log.hpp"
#include "orchestrator/operations/state_edit.hpp"
#include "orchestrator/run/run_report.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

/// The connection file, or the arguments that stand for a `culvert copy`.
std::vector<Option> with_connection_options(std::vector<Option> options) {
  options.insert(options.end(),
                 {file_option(),
                  stream_option(),
                  {"--destination", "DESTINATION", "In place of a file: that of a `culvert copy`"},
                  {"--destination-config", "JSON_FILE", "That copy's --destination-config"},
                  {"--name", "NAME", "That copy's --name; by default copy"},
                  {"--table", "NAME", "That copy's --table"}});
  return options;
}

Connection edited_connection(const Arguments& arguments) {
  const auto destination = arguments.find("--destination");
  const bool of_copy = destination || arguments.has("--destination-config") ||
                       arguments.has("--name") || arguments.has("--table");
  const bool has_file = arguments.has("FILE") || std::filesystem::exists(default_connection_file);
  if (!of_copy && has_file) return connection_from_file(arguments, {"source", "hash_secret"});
  if (!destination || arguments.has("FILE")) {
    throw Error(ErrorKind::configuration,
                "name either a connection file or, for a `culvert copy`, its --destination");
  }
  Connection connection = connection_with(parse_short_form(*destination, Role::destination),
                                          arguments.find("--name").value_or("copy"));
  connection.destination.config_file = arguments.find("--destination-config").value_or("");
  connection.defaults.settings.table = arguments.find("--table");
  return connection;
}

/// {"state": [...]}, with typed states of every kind, so that `set` reads what `show` prints.
Json state_document(const SavedState& state) {
  Json list = Json::array();
  for (const Checkpoint& checkpoint : state.checkpoints()) list.push_back(checkpoint.to_json());
  return Json::object({{"state", list}});
}

/// Also takes the bare list, as in a connector's --state file.
SavedState read_new_state() {
  std::string text;
  std::array<char, 65536> buffer{};
  while (const std::size_t count = read_standard_input(buffer)) text.append(buffer.data(), count);
  try {
    const Json json = Json::parse(text);
    const Json& state = json.is_array() ? json : json["state"];
    if (!state.is_array()) throw Error(ErrorKind::configuration, "it has no \"state\" list");
    SavedState saved;
    for (const Json& item : state.items()) saved.apply(Checkpoint::from_json(item));
    return saved;
  } catch (const Error& error) {
    throw Error(ErrorKind::configuration,
                "standard input must hold state as `culvert state show` prints it: {}",
                error.what());
  }
}

std::string describe_streams(const std::vector<StreamId>& streams) {
  constexpr std::size_t max_named = 10;
  std::vector<std::string> labels;
  for (const StreamId& stream : streams) {
    labels.push_back(labels.size() < max_named ? stream.label() : "...");
    if (labels.size() > max_named) break;
  }
  return printable(
      fmt::format("{} ({})", format_count(std::ssize(streams), "stream"), join(labels, ", ")));
}

int report_edit(const Arguments& arguments, const StateEdit& edit, std::string_view deed) {
  Json streams = Json::array();
  for (const StreamId& stream : edit.streams()) streams.push_back(stream_json(stream));
  print_result(
      arguments, Json::object({{"status", "succeeded"}, {"streams", streams}, {"error", {}}}),
      edit.streams().empty() ? "This connection has not written anything yet.\n"
                             : fmt::format("{} {}.\n", deed, describe_streams(edit.streams())));
  return exit_done;
}

int run_state(const Arguments& arguments) {
  Pipeline pipeline(edited_connection(arguments));
  const std::string& action = arguments.get("ACTION");
  StateEdit edit(pipeline, arguments.all("--stream"),
                 action == "set" ? read_new_state() : SavedState());
  if (action == "show") {
    const Json document = state_document(edit.saved());
    print_result(arguments, document, document.pretty() + "\n");
    return exit_done;
  }
  edit.replace();
  if (action == "set" && edit.streams().empty()) {
    print_result(arguments, RunReport().to_json(), "Set the state.\n");
    return exit_done;
  }
  return report_edit(arguments, edit,
                     action == "set" ? "Set the state of" : "Cleared the state of");
}

int run_reset(const Arguments& arguments) {
  Pipeline pipeline(edited_connection(arguments));
  StateEdit edit(pipeline, arguments.all("--stream"));
  edit.require_resettable();
  if (!edit.streams().empty()) {
    const std::string deed =
        fmt::format("empties the tables and clears the state of {} of '{}', history included",
                    describe_streams(edit.streams()), pipeline.connection().name);
    if (!arguments.has("--yes")) require_consent("reset", deed, "reset");
    edit.reset();
  }
  return report_edit(arguments, edit, "Reset");
}

}  // namespace

Command state_command() {
  return {"state",
          "Print, replace or clear saved state, leaving rows alone",
          with_connection_options(
              {{"ACTION", "", "What to do (set reads stdin)", {"show", "set", "clear"}, true}}),
          {"culvert state show > state.json", "culvert state set < state.json",
           "culvert state clear shop.yaml --stream orders"},
          run_state};
}

Command reset_command() {
  return {"reset",
          "Empty the streams' tables and clear their state",
          with_connection_options({yes_option()}),
          {"culvert reset --stream orders", "culvert reset shop.yaml --yes",
           "culvert reset --destination shop.db --stream customers"},
          run_reset};
}

}  // namespace culvert::orchestrator
