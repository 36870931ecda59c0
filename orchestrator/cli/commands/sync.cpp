// `sync` and `copy`, which differ only in where the connection comes from.

#include "orchestrator/operations/sync.hpp"

#include <unistd.h>

#include <algorithm>
#include <functional>

#include "orchestrator/cli/connection_arguments.hpp"
#include "orchestrator/cli/preview.hpp"
#include "orchestrator/cli/progress.hpp"
#include "orchestrator/cli/summary.hpp"
#include "orchestrator/connection/connection_file.hpp"
#include "orchestrator/events/log.hpp"
#include "orchestrator/operations/follow.hpp"
#include "protocol/decimal.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {
namespace {

void print_rows(std::string_view rows) { write_all(STDOUT_FILENO, rows, "standard output"); }

RunReport run_with_progress(Pipeline& pipeline, const SyncOptions& options) {
  // Its lines would be drawn over the rows.
  if (pipeline.connection().destination.uses_standard_stream() && ::isatty(STDOUT_FILENO) != 0) {
    return run_sync(pipeline, options, {[](const RunReport&) {}, print_rows});
  }
  Progress progress;
  RunReport result = run_sync(
      pipeline, options, {[&](const RunReport& report) { progress.update(report); }, print_rows});
  progress.finish(result);
  return result;
}

int print_report(const RunReport& report, const Arguments& arguments,
                 const Connection& connection) {
  if (report.error) log_errors(report);
  try {
    print_result(arguments, report.to_sync_json(),
                 arguments.has("--quiet")
                     ? ""
                     : (arguments.has("--follow") ? summary_line : summary)(report),
                 connection.destination.uses_standard_stream() ? stderr : stdout);
  } catch (const Error& error) {
    // The exit code must still say what was committed.
    log(LogLevel::error, error.what());
  }
  return report.exit_code();
}

/// Empty without --follow.
std::optional<std::chrono::milliseconds> interval_of(const Arguments& arguments) {
  if (!arguments.has("--follow")) {
    if (arguments.has("--every")) throw Error(ErrorKind::configuration, "--every needs --follow");
    return std::nullopt;
  }
  for (const char* once : {"--dry-run", "--full-refresh", "--limit", "--from", "--to"}) {
    if (arguments.has(once))
      throw Error(ErrorKind::configuration, "{} is for one run. Leave it out, or --follow", once);
  }
  const auto millis = parse_duration_millis(arguments.find("--every").value_or("2s"));
  if (millis.value_or(0) == 0)
    throw Error(ErrorKind::configuration, "--every must be a duration such as 500ms, 2s or 5m");
  return std::chrono::milliseconds(*millis);
}

int follow_with_progress(Pipeline& pipeline, const SyncOptions& options,
                         std::chrono::milliseconds interval, const Arguments& arguments) {
  std::optional<Progress> progress;
  const auto on_progress = [&](const RunReport& report) {
    (progress ? *progress : progress.emplace()).update(report);
  };
  return follow(pipeline, options, interval, {on_progress, print_rows},
                [&](const RunReport& report, bool eventful) {
                  progress.reset();
                  if (eventful) print_report(report, arguments, pipeline.connection());
                });
}

/// "--key a,b" is "--key a --key b".
std::vector<std::string> listed_values(const Arguments& arguments, const std::string& option) {
  std::vector<std::string> names;
  for (const std::string& value : arguments.all(option)) {
    for (const std::string& name : split(value, ',')) names.emplace_back(trim(name));
  }
  return names;
}

SyncOptions options_of(const Arguments& arguments, std::vector<std::string> streams) {
  SyncOptions options{.streams = std::move(streams),
                      .full_refresh = arguments.has("--full-refresh"),
                      .accepts_schema = arguments.has("--accept-schema"),
                      .from = arguments.find("--from"),
                      .to = arguments.find("--to")};
  if (const auto limit = arguments.find("--limit")) {
    options.limit = parse_integer(*limit);
    if (options.limit.value_or(0) < 1)
      throw Error(ErrorKind::configuration, "--limit must be a whole number from 1 on");
  }
  if (std::ranges::count(
          std::array{options.full_refresh, options.limit.has_value(), options.is_backfill()},
          true) > 1) {
    throw Error(ErrorKind::configuration,
                "give only one of --full-refresh, --limit, and --from with --to");
  }
  return options;
}

/// `describe` gives the whole connection. If it fails, `identify` gives the name and the folder, so
/// that the history does not end in an older success.
int run_connection(const std::function<Connection()>& describe,
                   const std::function<Connection()>& identify, std::vector<std::string> streams,
                   const Arguments& arguments) {
  Connection connection;
  SyncOptions options;
  std::optional<std::chrono::milliseconds> interval;
  try {
    connection = describe();
    interval = interval_of(arguments);
    options = options_of(arguments, std::move(streams));
    connection.strict = connection.strict || arguments.has("--strict");
    if (const auto jobs = arguments.find("--jobs")) connection.jobs = parse_jobs(*jobs);
    for (const std::string& name : listed_values(arguments, "--accept")) {
      connection.accept.insert(parse_warning_code(name));
    }
  } catch (const Error& error) {
    if (arguments.has("--dry-run")) throw;
    try {
      return print_report(record_unstarted_sync(identify(), error), arguments, connection);
    } catch (const Error&) {
      return print_report({.error = error}, arguments, connection);
    }
  }
  Pipeline pipeline(std::move(connection));
  if (arguments.has("--dry-run")) {
    print_preview(dry_run(pipeline, options), pipeline, arguments);
    return exit_done;
  }
  if (interval) return follow_with_progress(pipeline, options, *interval, arguments);
  return print_report(run_with_progress(pipeline, options), arguments, pipeline.connection());
}

int run_sync_command(const Arguments& arguments) {
  const std::string path = arguments.find("FILE").value_or(default_connection_file);
  return run_connection([&] { return read_connection_file(path); },
                        [&] { return salvage_connection(path); }, arguments.all("--stream"),
                        arguments);
}

Connection copy_connection(const Arguments& arguments, const std::string& name) {
  Connection connection = connection_from_ends(arguments, name);
  for (const std::string& pattern : arguments.all("--stream"))
    connection.streams.push_back({pattern});
  StreamSettings& settings = connection.defaults.settings;
  settings.read = read_mode_names.find(arguments.find("--read").value_or(""));
  settings.write = write_mode_names.find(arguments.find("--write").value_or(""));
  settings.cursor = arguments.find("--cursor");
  if (arguments.has("--key")) settings.key = listed_values(arguments, "--key");
  settings.exclude = listed_values(arguments, "--exclude");
  settings.table = arguments.find("--table");
  settings.schema = arguments.find("--schema");
  settings.where = arguments.find("--where");
  settings.snake_case = arguments.find("--naming") == "snake_case";
  if (const auto sql = arguments.find("--sql")) {
    if (connection.streams.size() > 1)
      throw Error(ErrorKind::configuration,
                  "--sql makes one stream, so give --stream at most once");
    if (connection.streams.empty()) connection.streams.push_back({"query"});
    connection.streams[0].settings.sql = sql;
  }
  settings.tables = parse_table_set(arguments.find("--tables").value_or(""));
  return connection;
}

int run_copy_command(const Arguments& arguments) {
  const std::string name = arguments.find("--name").value_or("copy");
  return run_connection([&] { return copy_connection(arguments, name); },
                        [&] { return connection_with({}, name); }, {}, arguments);
}

/// `own`, and then the options that both commands have.
std::vector<Option> with_run_options(std::vector<Option> own) {
  own.insert(
      own.end(),
      {{"--dry-run", "", "Check everything and show the plan; read no rows"},
       {"--full-refresh", "", "Ignore saved state and read everything; history is kept"},
       {"--limit", "N", "Load a sample: at most N rows of each stream, and no state"},
       {"--from", "CURSOR", "Read again the rows from this cursor value on; the state stays"},
       {"--to", "CURSOR", "The same, for the rows below this value"},
       {"--accept-schema", "", "Go on although the source's schema has changed"},
       {"--jobs", "N", "Read and write in N lanes at once; by default 1"},
       {"--strict", "", "Fail on any warning, before the commit"},
       {"--accept", "CODE,...", "Silence the warnings with these codes", {}, false, true}});
  return own;
}

}  // namespace

Command sync_command() {
  return {"sync",
          "Run the connection in a file",
          with_run_options(
              {file_option(),
               stream_option(),
               {"--follow", "", "Sync again and again, until it is stopped"},
               {"--every", "DURATION", "With --follow: how often a run starts; by default 2s"}}),
          {"culvert sync", "culvert sync shop.yaml --stream 'public.order*' --dry-run",
           "culvert sync --stream orders --from 2024-03-01 --to 2024-04-01",
           "culvert sync --follow --every 10s"},
          run_sync_command};
}

Command copy_command() {
  std::vector<Option> options = end_options();
  options.insert(
      options.end(),
      {stream_option(),
       {"--read", "MODE", "How to read", {"full_refresh", "incremental", "auto"}},
       {"--write", "MODE", "How to write", {"overwrite", "append", "dedup_history"}},
       {"--cursor", "FIELD", "The field that rises whenever a row changes"},
       {"--key", "FIELD,...", "The fields that identify a row", {}, false, true},
       {"--exclude", "FIELD,...", "Fields or globs to leave out; a.b is nested", {}, false, true},
       {"--where", "SQL", "A condition that a database source's rows must meet"},
       {"--sql", "SQL", "A query to copy, as the stream \"query\" or that of --stream"},
       {"--naming", "STYLE", "How to spell fields and tables", {"as_is", "snake_case"}},
       {"--table", "NAME",
        "The table's name, with {stream} and {namespace}; by default the stream's"},
       {"--schema", "NAME", "The table's schema, with the same placeholders"},
       {"--tables",
        "WHICH",
        "The tables to write; existing is your own",
        {"both", "typed", "raw", "existing"}},
       {"--name", "NAME", "The connection that owns the tables and the state; by default copy"}});
  return {"copy",
          "Run a connection without a file",
          with_run_options(options),
          {"culvert copy customers.csv shop.db",
           "culvert copy postgresql://localhost/shop - --limit 20",
           "culvert copy postgresql://localhost/shop warehouse.db --stream orders \\",
           "    --read incremental --cursor updated_at --write dedup_history"},
          run_copy_command};
}

}  // namespace culvert::orchestrator
