
#include <filesystem>

#include "orchestrator/cli/connection_arguments.hpp"
#include "orchestrator/events/wording.hpp"
#include "orchestrator/operations/export_dbt.hpp"
#include "orchestrator/run/run_report.hpp"

namespace culvert::orchestrator {
namespace {

int run(const Arguments& arguments) {
  const std::filesystem::path folder = *arguments.find("--out");
  if (folder.empty()) throw Error(ErrorKind::configuration, "--out needs the name of a folder");
  Pipeline pipeline(connection_from_file(arguments));
  const auto [project, streams] = export_dbt(pipeline, folder, arguments.has("--force"));

  Json files = Json::array();
  for (const auto& file : project.files) files.push_back(file.first);
  print_result(
      arguments,
      Json::object({{"status", "succeeded"},
                    {"schema", project.name},
                    {"files", files},
                    {"error", {}},
                    {"warnings", pipeline.warnings().to_json()}}),
      fmt::format("Wrote a dbt project for {} to {}. It builds into the schema {}.\nSet "
                  "PGHOST, PGDATABASE, PGUSER and PGPASSWORD, and run `dbt build` there.\n",
                  format_count(streams, "stream"), printable(folder.string()),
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
