#pragma once

#include <string>
#include <vector>

#include "orchestrator/store/store.hpp"

namespace culvert::orchestrator {

/// The last `limit` runs of the connection `name`, newest first, from the home that serves
/// `folder`. It creates no home.
std::vector<PastRun> past_runs(const std::string& folder, const std::string& name,
                               std::int64_t limit);

}  // namespace culvert::orchestrator
