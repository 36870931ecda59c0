// `sync` and `copy`, which differ only in where the connection comes from.

#include "orchestrator/operations/sync.hpp"

#include <functional>

#include "orchestrator/cli/connection_arguments.hpp"
#include "orchestrator/cli/preview.hpp"
#include "orchestrator/cli/progress.hpp"
#include "orchestrator/cli/summary.hpp"
#include "orchestrator/connection/connection_file.hpp"
#include "orchestrator/events/log.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

RunReport run_with_progress(Pipeline& pipeline, const SyncOptions& options) {
  Progress progress;
  RunReport result =
      run_sync(pipeline, options, [&](const RunReport& report) { progress.update(report); });
  progress.finish(result);
  return result;
}

void log_errors(const RunReport& report) {
  const std::string_view first = report.error->what();
  log(LogLevel::error, first);
  for (const StreamReport& stream : report.streams) {
    if (stream.error && stream.error->what() != first) log(LogLevel::error, stream.error->what());
  }
}

int print_report(const RunReport& report, const Arguments& arguments) {
  if (report.error) log_errors(report);
  try {
    print_result(arguments, report.to_sync_json(), arguments.has("--quiet") ? "" : summary(report));
  } catch (const Error& error) {
    // The exit code must still say what was committed.
    log(LogLevel::error, error.what());
  }
  return report.exit_code();
}

/// "--key a,b" is "--key a --key b".
std::vector<std::string> listed_values(const Arguments& arguments, const std::string& option) {
  std::vector<std::string> names;
  for (const std::string& value : arguments.all(option)) {
    for (const std::string& name : split(value, ',')) names.emplace_back(trim(name));
  }
  return names;
}

/// `describe` gives the whole connection. If it fails, `identify` gives the name and the folder, so
/// that the history does not end in an older success.
int run_connection(const std::function<Connection()>& describe,
                   const std::function<Connection()>& identify, std::vector<std::string> streams,
                   const Arguments& arguments) {
  Connection connection;
  try {
    connection = describe();
    connection.strict = connection.strict || arguments.has("--strict");
    if (const auto jobs = arguments.find("--jobs")) connection.jobs = parse_jobs(*jobs);
    for (const std::string& name : listed_values(arguments, "--accept")) {
      connection.accept.insert(parse_warning_code(name));
    }
  } catch (const Error& error) {
    if (arguments.has("--dry-run")) throw;
    try {
      return print_report(record_unstarted_sync(identify(), error), arguments);
    } catch (const Error&) {
      return print_report({.error = error}, arguments);
    }
  }
  Pipeline pipeline(std::move(connection));
  const SyncOptions options{std::move(streams), arguments.has("--full-refresh")};
  if (arguments.has("--dry-run")) {
    print_preview(dry_run(pipeline, options), pipeline, arguments);
    return exit_done;
  }
  return print_report(run_with_progress(pipeline, options), arguments);
}

int run_sync_command(const Arguments& arguments) {
  const std::string path = arguments.find("FILE").value_or(default_connection_file);
  return run_connection([&] { return read_connection_file(path); },
                        [&] { return read_connection_name(path); }, arguments.all("--stream"),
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
  own.insert(own.end(),
             {{"--dry-run", "", "Check everything and show the plan; read no rows"},
              {"--full-refresh", "", "Ignore saved state and read everything; history is kept"},
              {"--jobs", "N", "Read and write in N lanes at once; by default 1"},
              {"--strict", "", "Fail on any warning, before the commit"},
              {"--accept", "CODE,...", "Silence the warnings with these codes", {}, false, true}});
  return own;
}

}  // namespace

Command sync_command() {
  return {"sync",
          "Run the connection in a file",
          with_run_options({file_option(), stream_option()}),
          {"culvert sync", "culvert sync shop.yaml --stream 'public.order*' --dry-run"},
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
       {"--table", "NAME", "The table's name; by default the stream's"},
       {"--tables", "WHICH", "The tables to write", {"both", "typed", "raw"}},
       {"--name", "NAME", "The connection that owns the tables and the state; by default copy"}});
  return {"copy",
          "Run a connection without a file",
          with_run_options(options),
          {"culvert copy customers.csv shop.db",
           "culvert copy postgresql://localhost/shop warehouse.db --stream orders \\",
           "    --read incremental --cursor updated_at --write dedup_history"},
          run_copy_command};
}

}  // namespace culvert::orchestrator
