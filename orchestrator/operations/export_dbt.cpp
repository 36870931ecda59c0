#include "orchestrator/operations/export_dbt.hpp"

#include <algorithm>

#include "orchestrator/events/wording.hpp"
#include "orchestrator/scaffold/template.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {
namespace {

namespace fs = std::filesystem;

void warn_of_missing_tables(const std::vector<dbt::LoadedStream>& streams, WarningLog& warnings) {
  const auto unloaded = std::ranges::count_if(streams, [](const dbt::LoadedStream& stream) {
    return !std::ranges::all_of(stream.tables, &TableLayout::exists);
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

}  // namespace

DbtExport export_dbt(Pipeline& pipeline, const fs::path& folder, bool force) {
  if (!Capabilities::from_spec(pipeline.destination().spec()).dbt) {
    throw Error(ErrorKind::configuration,
                "the dbt models are written for the bundled PostgreSQL destination. Set "
                "`destination: postgresql://...`");
  }
  const std::vector<dbt::LoadedStream> streams = dbt::inspect_streams(pipeline);
  dbt::Project project = dbt::make_project(pipeline.connection().name, streams);
  if (!force) require_no_changes(project, folder);
  write_files(project.files, folder);
  warn_of_missing_tables(streams, pipeline.warnings());
  return {std::move(project), std::ssize(streams)};
}

}  // namespace culvert::orchestrator
