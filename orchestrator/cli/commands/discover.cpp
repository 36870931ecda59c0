#include "orchestrator/operations/discover.hpp"

#include <algorithm>

#include "orchestrator/cli/connection_arguments.hpp"
#include "orchestrator/cli/terminal.hpp"
#include "orchestrator/connection/connection_file.hpp"
#include "orchestrator/connection/short_form.hpp"
#include "orchestrator/plan/field_names.hpp"
#include "orchestrator/run/run_report.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

Connection connection_of(const Arguments& arguments) {
  const std::string target = arguments.find("SOURCE").value_or(default_connection_file);
  const bool is_yaml = target.ends_with(".yaml") || target.ends_with(".yml");
  Connection connection = is_yaml && !target.starts_with("manifest:")
                              ? read_connection_file(target)
                              : connection_with(parse_short_form(target, Role::source), "copy");
  if (const auto file = arguments.find("--source-config")) connection.source.config_file = *file;
  choose_protocol(connection.source, arguments, "--source-protocol");
  return connection;
}

Json describe(const Stream& stream, bool selected) {
  const Field record = parse_schema(stream.json_schema);
  Json fields = Json::array();
  for (const FieldPath& path : record.paths()) {
    fields.push_back(
        Json::object({{"name", dotted(path)}, {"type", to_string(record.find(path)->type)}}));
  }
  return stream_json(stream.id)
      .set("label", stream.id.label())
      .set("selected", selected)
      .set("incremental", stream.supports_incremental && stream.hints.incremental_problem.empty())
      .set("cursor", stream.default_cursor.empty() ? Json() : Json(dotted(stream.default_cursor)))
      .set("key", dotted_each(stream.primary_key))
      .set("problem", stream.hints.problem.empty() ? Json() : Json(stream.hints.problem))
      .set("fields", fields);
}

std::string as_text(const Json& stream) {
  std::vector<std::string> notes;
  if (!stream["selected"].boolean()) notes.emplace_back("not selected");
  if (!stream["key"].items().empty()) notes.push_back("key " + join(stream["key"].texts(), ", "));
  if (!stream["cursor"].is_null()) notes.push_back("cursor " + stream["cursor"].text());
  if (!stream["incremental"].boolean()) notes.emplace_back("full refresh only");
  if (!stream["problem"].is_null()) notes.push_back(stream["problem"].text());
  std::string text =
      printable(stream["label"].text() + (notes.empty() ? "" : " (" + join(notes, "; ") + ")"));
  std::size_t width = 0;
  for (const Json& field : stream["fields"].items()) {
    width = std::max(width, display_width(printable(field["name"].text())));
  }
  for (const Json& field : stream["fields"].items()) {
    text += fmt::format("\n  {}  {}", fit_width(field["name"].text(), width), field["type"].text());
  }
  return text + '\n';
}

int run(const Arguments& arguments) {
  Pipeline pipeline(connection_of(arguments));
  const auto [catalog, selected] = discover_streams(pipeline);

  Json streams = Json::array();
  std::vector<std::string> blocks;
  for (const Stream& stream : catalog.streams) {
    streams.push_back(describe(stream, selected.contains(stream.id)));
    blocks.push_back(as_text(streams.items().back()));
  }
  print_result(arguments, Json::object({{"streams", streams}}),
               blocks.empty() ? "The source has no streams.\n" : join(blocks, "\n"));
  return exit_done;
}

}  // namespace

Command discover_command() {
  return {"discover",
          "List a source's streams and their fields",
          {{"SOURCE", "", "A source, or a connection file (.yaml, .yml); by default culvert.yaml"},
           {"--source-config", "JSON_FILE", "Settings for the source"},
           protocol_option("--source-protocol")},
          {"culvert discover orders.jsonl", "culvert discover shop.yaml --json"},
          run};
}

}  // namespace culvert::orchestrator
