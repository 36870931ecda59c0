#pragma once

#include <string>

#include "orchestrator/run/run_report.hpp"

namespace culvert::orchestrator {

/// What a sync did, as a table and a closing line; empty if it never got to a stream.
std::string summary(const RunReport& report);

}  // namespace culvert::orchestrator
