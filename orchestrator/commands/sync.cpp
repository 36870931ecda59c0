// `sync` and `copy`, which differ only in where the connection comes from.

#include "orchestrator/cli/connection_arguments.hpp"
#include "orchestrator/cli/dry_run.hpp"
#include "orchestrator/cli/progress.hpp"
#include "orchestrator/cli/summary.hpp"
#include "orchestrator/run/sync_run.hpp"
#include "orchestrator/terminal/log.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

RunReport run_with_progress(Pipeline& pipeline, const SyncOptions& options) {
  Progress progress;
  return run_sync(pipeline, options, [&](const RunReport& report) { progress.update(report); });
}

void log_errors(const RunReport& report) {
  const std::string_view first = report.error->what();
  log(LogLevel::error, first);
  for (const StreamReport& stream : report.streams) {
    if (stream.error && stream.error->what() != first) log(LogLevel::error, stream.error->what());
  }
}

int run_connection(Connection connection, std::vector<std::string> streams,
                   const Arguments& arguments) {
  Pipeline pipeline(std::move(connection));
  const SyncOptions options{std::move(streams), arguments.has("--full-refresh")};
  if (arguments.has("--dry-run")) return dry_run(pipeline, options, arguments);
  const RunReport report = run_with_progress(pipeline, options);
  if (report.error) log_errors(report);
  try {
    print_result(arguments, report.to_json(), arguments.has("--quiet") ? "" : summary(report));
  } catch (const Error& error) {
    // The exit code must still say what was committed.
    log(LogLevel::warning, error.what());
  }
  return report.exit_code();
}

int run_sync_command(const Arguments& arguments) {
  return run_connection(connection_from_file(arguments), arguments.all("--stream"), arguments);
}

/// "--key a,b" is "--key a --key b".
std::vector<std::string> field_names(const Arguments& arguments, const std::string& option) {
  std::vector<std::string> names;
  for (const std::string& value : arguments.all(option)) {
    for (const std::string& name : split(value, ',')) names.emplace_back(trim(name));
  }
  return names;
}

int run_copy_command(const Arguments& arguments) {
  Connection connection =
      connection_from_ends(arguments, arguments.find("--name").value_or("copy"));
  for (const std::string& pattern : arguments.all("--stream"))
    connection.streams.push_back({pattern});
  StreamSettings& settings = connection.defaults.settings;
  settings.read = parse_sync_mode(arguments.find("--read").value_or(""));
  settings.write = write_mode_names.find(arguments.find("--write").value_or(""));
  settings.cursor = arguments.find("--cursor");
  if (arguments.has("--key")) settings.key = field_names(arguments, "--key");
  settings.exclude = field_names(arguments, "--exclude");
  settings.table = arguments.find("--table");
  settings.tables = parse_table_set(arguments.find("--tables").value_or(""));
  return run_connection(std::move(connection), {}, arguments);
}

Option dry_run_option() {
  return {"--dry-run", "", "Check everything and show the plan; read no rows"};
}

Option full_refresh_option() {
  return {"--full-refresh", "", "Ignore saved state and read everything; history is kept"};
}

}  // namespace

Command sync_command() {
  return {"sync",
          "Run the connection in a file",
          {file_option(), stream_option(), dry_run_option(), full_refresh_option()},
          {"culvert sync", "culvert sync shop.yaml --stream 'public.order*' --dry-run"},
          run_sync_command};
}

Command copy_command() {
  std::vector<Option> options = end_options();
  options.insert(
      options.end(),
      {stream_option(),
       {"--read", "MODE", "How to read", {"full_refresh", "incremental"}},
       {"--write", "MODE", "How to write", {"overwrite", "append", "dedup_history"}},
       {"--cursor", "FIELD", "The field that rises whenever a row changes"},
       {"--key", "FIELD,...", "The fields that identify a row", {}, false, true},
       {"--exclude", "FIELD,...", "Fields to leave out; a.b is nested", {}, false, true},
       {"--table", "NAME", "The table's name; by default the stream's"},
       {"--tables", "WHICH", "The tables to write", {"both", "typed", "raw"}},
       {"--name", "NAME", "The connection that owns the tables and the state; by default copy"},
       dry_run_option(),
       full_refresh_option()});
  return {"copy",
          "Run a connection without a file",
          options,
          {"culvert copy customers.csv shop.db",
           "culvert copy postgresql://localhost/shop warehouse.db --stream orders \\",
           "    --read incremental --cursor updated_at --write dedup_history"},
          run_copy_command};
}

}  // namespace culvert::orchestrator
