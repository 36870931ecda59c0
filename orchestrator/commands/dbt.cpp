#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "orchestrator/cli/connection_arguments.hpp"
#include "orchestrator/dbt/project.hpp"
#include "orchestrator/run/run_report.hpp"
#include "orchestrator/terminal/format.hpp"
#include "orchestrator/terminal/log.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {
namespace {

namespace fs = std::filesystem;

void require_postgres(const Endpoint& destination) {
  if (destination.kind == ConnectorKind::bundled && destination.reference == "postgres") return;
  throw Error(ErrorKind::configuration,
              "the dbt models are written for the bundled PostgreSQL destination. Set "
              "`destination: postgresql://...`");
}

void warn_of_missing_tables(const std::vector<dbt::LoadedStream>& streams, WarningLog& warnings) {
  const auto unloaded = std::ranges::count_if(streams, [](const dbt::LoadedStream& stream) {
    return !std::ranges::all_of(stream.tables, &dbt::Table::exists);
  });
  if (unloaded == 0) return;
  warnings.add(WarningCode::dbt_incomplete,
               fmt::format("the tables of {} do not exist yet. Run `culvert sync` before dbt",
                           format_count(unloaded, "stream")));
}

/// The user may have edited any file, so none is replaced without consent.
void require_no_changes(const dbt::Project& project, const fs::path& folder) {
  std::vector<std::string> changed;
  for (const auto& [name, text] : project.files) {
    if (fs::exists(folder / name) && read_file(folder / name) != text) changed.push_back(name);
  }
  if (changed.empty()) return;
  throw Error(ErrorKind::configuration,
              "this would replace {} in {}, such as {}. Pass --force to do that, or write to "
              "another folder and compare",
              format_count(std::ssize(changed), "file"), folder.string(), changed[0]);
}

void write_files(const dbt::Project& project, const fs::path& folder) {
  for (const auto& [name, text] : project.files) {
    const fs::path path = folder / name;
    std::error_code reported_by_open;
    fs::create_directories(path.parent_path(), reported_by_open);
    write_all(FileDescriptor::open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666).get(), text,
              path.string());
  }
}

int run(const Arguments& arguments) {
  const fs::path folder = *arguments.find("--out");
  if (folder.empty()) throw Error(ErrorKind::configuration, "--out needs the name of a folder");
  Pipeline pipeline(connection_from_file(arguments));
  require_postgres(pipeline.connection().destination);
  const std::vector<dbt::LoadedStream> streams = dbt::inspect_streams(pipeline);
  const dbt::Project project = dbt::make_project(pipeline.connection().name, streams);
  if (!arguments.has("--force")) require_no_changes(project, folder);
  write_files(project, folder);
  warn_of_missing_tables(streams, pipeline.warnings());

  Json files = Json::array();
  for (const auto& file : project.files) files.push_back(file.first);
  print_result(
      arguments,
      Json::object(
          {{"status", "succeeded"}, {"schema", project.name}, {"files", files}, {"error", {}}}),
      fmt::format("Wrote a dbt project for {} to {}. It builds into the schema {}.\nSet "
                  "PGHOST, PGDATABASE, PGUSER and PGPASSWORD, and run `dbt build` there.\n",
                  format_count(std::ssize(streams), "stream"), printable(folder.string()),
                  printable(project.name)));
  return exit_done;
}

}  // namespace

Command dbt_command() {
  return {"dbt",
          "Write a dbt project for a PostgreSQL connection's tables",
          {file_option(),
           {.name = "--out", .value = "DIR", .help = "The project's folder", .required = true},
           {"--force", "", "Replace files that differ, with any edits in them"}},
          {"culvert dbt --out transform", "culvert dbt shop.yaml --out transform --force"},
          run};
}

}  // namespace culvert::orchestrator
