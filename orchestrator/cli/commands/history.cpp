#include "orchestrator/operations/history.hpp"

#include <filesystem>

#include "orchestrator/cli/connection_arguments.hpp"
#include "orchestrator/cli/terminal.hpp"
#include "orchestrator/connection/connection_file.hpp"
#include "orchestrator/run/run_report.hpp"
#include "protocol/decimal.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

/// More would not fit a line; --json has them all.
constexpr std::size_t max_named_streams = 4;

Json run_json(const PastRun& run) {
  Json json = Json::object({{"id", run.id},
                            {"command", run.command},
                            {"started_at", to_string(from_epoch_millis(run.started_at_millis))},
                            {"duration_ms", run.duration_millis},
                            {"status", "unfinished"},
                            {"streams", Json::array()},
                            {"error", {}},
                            {"warnings", Json::array()}});
  json.merge(run.report);
  return json;
}

std::vector<std::string> run_row(const PastRun& run, const Json& json) {
  std::int64_t records = 0;
  std::vector<std::string> streams;
  for (const Json& stream : json["streams"].items()) {
    const std::int64_t count = stream["records"].integer().value_or(0);
    records += count;
    streams.push_back(StreamId::from_json(stream).label() +
                      (run.command == "sync" ? " " + format_count(count) : ""));
  }
  if (streams.size() > max_named_streams) {
    streams[max_named_streams - 1] = fmt::format("{} more", streams.size() - max_named_streams + 1);
    streams.resize(max_named_streams);
  }
  const std::int64_t warnings = std::ssize(json["warnings"].items());
  return {
      std::to_string(run.id),
      format_time(run.started_at_millis),
      run.duration_millis ? format_duration(std::chrono::milliseconds(*run.duration_millis)) : "",
      run.command,
      json["status"].text(),
      run.command == "sync" && run.duration_millis ? format_count(records) : "",
      warnings > 0 ? format_count(warnings) : "",
      join(streams, "; "),
      abbreviated(json["error"].text(), 120)};
}

int run(const Arguments& arguments) {
  const auto limit = parse_integer(arguments.find("--limit").value_or("20"));
  if (!limit || *limit < 1) throw Error(ErrorKind::configuration, "--limit must be 1 or more");
  const bool has_file = arguments.has("FILE") || (!arguments.has("--name") &&
                                                  std::filesystem::exists(default_connection_file));
  Connection connection =
      has_file ? connection_from_file(arguments, {"source", "destination", "hash_secret"})
               : connection_with({}, "copy");
  if (const auto name = arguments.find("--name"))
    connection = {.name = *name, .folder = connection.folder};

  Json runs = Json::array();
  Table table({">RUN", "STARTED (UTC)", ">TOOK", "COMMAND", "OUTCOME", ">ROWS", ">WARNINGS",
               "STREAMS", "ERROR"});
  for (const PastRun& past : past_runs(connection, *limit)) {
    runs.push_back(run_json(past));
    table.add(run_row(past, runs.items().back()));
  }
  print_result(arguments, Json::object({{"runs", runs}}),
               runs.items().empty() ? fmt::format("'{}' has not run here yet.\n", connection.name)
                                    : table.render());
  return exit_done;
}

}  // namespace

Command history_command() {
  return {"history",
          "List past runs, newest first",
          {file_option(),
           {"--limit", "COUNT", "How many; by default 20"},
           {"--name", "NAME", "The runs of `culvert copy --name NAME` in this folder"}},
          {"culvert history", "culvert history shop.yaml --limit 1 --json"},
          run};
}

}  // namespace culvert::orchestrator
