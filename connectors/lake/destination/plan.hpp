#pragma once

#include <string>
#include <vector>

#include "connectors/lake/destination/target.hpp"
#include "connectors/lake/manifest.hpp"
#include "connectors/shared/load/load_plan.hpp"

namespace culvert::lake {

/// A plan's `target` is the stream's folder, and its one table has the columns of the files.
inline const std::string& folder_name(const LoadPlan& plan) { return plan.after.target.name; }

/// Plans every stream of the catalog, and changes nothing. Throws a configuration Error for
/// anything that would harm stored rows or another owner's folder.
std::vector<LoadPlan> plan_folders(const ConfiguredCatalog& catalog, const Target& target,
                                   const Manifest& manifest, const Store& store);

/// Those of `partition_by` that the stream has.
std::vector<std::string> partition_keys(const LoadPlan& plan, const Target& target);

}  // namespace culvert::lake
