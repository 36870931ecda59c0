#include "orchestrator/operations/discover.hpp"

#include <algorithm>

#include "orchestrator/cli/connection_arguments.hpp"
#include "orchestrator/cli/terminal.hpp"
#include "orchestrator/connection/connection_file.hpp"
#include "orchestrator/connection/short_form.hpp"
#include "orchestrator/plan/field_names.hpp"
#include "orchestrator/plan/stream_selection.hpp"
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
  connection.source.allow_code |= arguments.has("--allow-code");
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

std::string as_text(const Json& stream, bool with_fields) {
  std::vector<std::string> notes;
  if (!with_fields) notes.push_back(format_count(std::ssize(stream["fields"].items()), "field"));
  if (!stream["selected"].boolean()) notes.emplace_back("not selected");
  if (!stream["key"].items().empty()) notes.push_back("key " + join(stream["key"].texts(), ", "));
  if (!stream["cursor"].is_null()) notes.push_back("cursor " + stream["cursor"].text());
  if (!stream["incremental"].boolean()) notes.emplace_back("full refresh only");
  if (!stream["problem"].is_null()) notes.push_back(stream["problem"].text());
  std::string text =
      printable(stream["label"].text() + (notes.empty() ? "" : " (" + join(notes, "; ") + ")"));
  if (!with_fields) return text;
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
  std::vector<StreamId> all;
  for (const Stream& stream : catalog.streams) all.push_back(stream.id);
  const std::vector<StreamId> named = narrow_streams(all, arguments.all("--stream"));
  const std::set<StreamId> wanted(named.begin(), named.end());
  std::size_t fields = 0;
  for (const Stream& stream : catalog.streams) {
    if (!wanted.contains(stream.id)) continue;
    streams.push_back(describe(stream, selected.contains(stream.id)));
    fields += streams.items().back()["fields"].items().size();
  }

  constexpr std::size_t max_listed_fields = 200;
  const bool with_fields = fields <= max_listed_fields || wanted.size() == 1 ||
                           arguments.has("--stream") || arguments.has("--verbose");
  std::vector<std::string> blocks;
  for (const Json& stream : streams.items()) blocks.push_back(as_text(stream, with_fields));
  if (!with_fields) blocks.emplace_back("\nTo list a stream's fields, name it with --stream.\n");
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
           protocol_option("--source-protocol"),
           allow_code_option(),
           stream_option()},
          {"culvert discover orders.jsonl", "culvert discover shop.yaml --json"},
          run};
}

}  // namespace culvert::orchestrator
