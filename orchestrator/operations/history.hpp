#pragma once

#include <string>
#include <vector>

#include "orchestrator/connection/connection.hpp"
#include "orchestrator/store/store.hpp"

namespace culvert::orchestrator {

/// The connection's last `limit` runs, newest first. It creates no home.
std::vector<PastRun> past_runs(const Connection& connection, std::int64_t limit);

}  // namespace culvert::orchestrator
