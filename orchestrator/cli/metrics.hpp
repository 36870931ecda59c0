#pragma once

#include <string>
#include <vector>

#include "orchestrator/operations/status.hpp"

namespace culvert::orchestrator {

/// In Prometheus's text format.
std::string metrics_of(const std::vector<Health>& connections);

}  // namespace culvert::orchestrator
