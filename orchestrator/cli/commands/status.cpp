#include "orchestrator/operations/status.hpp"

#include <algorithm>

#include "orchestrator/cli/command.hpp"
#include "orchestrator/cli/metrics.hpp"
#include "orchestrator/cli/terminal.hpp"
#include "orchestrator/run/run_report.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

std::vector<std::string> row_of(const Health& health) {
  const std::optional<PastRun>& run = health.last_run;
  const std::int64_t warnings = run ? std::ssize(run->report["warnings"].items()) : 0;
  const auto rows = health.rows();
  const auto retained = health.retained_log_bytes();
  return {health.name.empty() ? health.file : health.name,
          replace_all(health.status, "_", " ") + (health.is_stale ? ", stale" : "") +
              (health.is_running ? ", running" : ""),
          run ? format_time(run->started_at_millis) : "",
          health.last_success ? format_time(health.last_success->ended_at_millis()) : "",
          rows ? format_count(*rows) : "",
          run && run->duration_millis
              ? format_duration(std::chrono::milliseconds(*run->duration_millis))
              : "",
          warnings > 0 ? format_count(warnings) : "",
          retained ? format_bytes(*retained) : "",
          abbreviated(health.error, 300)};
}

int run(const Arguments& arguments) {
  if (arguments.has("--prometheus") && arguments.has("--json")) {
    throw Error(ErrorKind::configuration, "give only one of --json and --prometheus");
  }
  const std::vector<Health> all = survey_connections(
      arguments.has("PATH") ? arguments.all("PATH") : std::vector<std::string>{"."});
  Json connections = Json::array();
  Table table({"CONNECTION", "STATUS", "LAST RUN (UTC)", "LAST SUCCESS", ">ROWS", ">TOOK",
               ">WARNINGS", ">LOG KEPT", "ERROR"});
  for (const Health& health : all) {
    connections.push_back(health.to_json());
    table.add(row_of(health));
  }
  print_result(arguments, Json::object({{"connections", connections}}),
               arguments.has("--prometheus") ? metrics_of(all) : table.render());
  const auto needs_attention = [](const Health& health) {
    return health.has_failed() || health.is_stale;
  };
  return std::ranges::any_of(all, needs_attention) ? exit_finding : exit_done;
}

}  // namespace

Command status_command() {
  return {"status",
          "Show which connections have failed or are stale",
          {{"PATH",
            "",
            "Connection files, or folders of them; by default this folder",
            {},
            false,
            true},
           {"--prometheus", "", "Print metrics for a node exporter"}},
          {"culvert status", "culvert status /etc/culvert --prometheus"},
          run};
}

}  // namespace culvert::orchestrator
