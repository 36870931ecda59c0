#pragma once

#include <filesystem>

#include "orchestrator/dbt/project.hpp"

namespace culvert::orchestrator {

struct DbtExport {
  dbt::Project project;
  std::int64_t streams = 0;
};

/// Writes a dbt project for the connection's tables into `folder`. Without `force`, it throws a
/// configuration Error, and writes nothing, if a file there would change.
DbtExport export_dbt(Pipeline& pipeline, const std::filesystem::path& folder, bool force);

}  // namespace culvert::orchestrator
