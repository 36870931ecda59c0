#pragma once

#include <vector>

#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/plan/sync_plan.hpp"

namespace culvert::orchestrator {

/// What a sync would do with one stream.
struct StreamPreview {
  ConfiguredStream stream;  ///< As the destination would get it.
  WriteMode write = WriteMode::overwrite;
  bool resumes = false;             ///< From saved state.
  std::vector<TableLayout> tables;  ///< Empty if the destination does not say.
};

struct Preview {
  std::vector<StreamPreview> streams;
  Json schema_changes;
};

/// Makes every check that a sync would make before reading, and throws as it would. It changes
/// nothing.
Preview dry_run(Pipeline& pipeline, const SyncOptions& options);

}  // namespace culvert::orchestrator
