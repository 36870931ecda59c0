#pragma once

#include <string>

#include "orchestrator/run/run_report.hpp"

namespace culvert::orchestrator {

/// What a sync did, as a table and a closing line; empty if it never got to a stream.
std::string summary(const RunReport& report);

/// The same on one line that starts with the time, for one run among many.
std::string summary_line(const RunReport& report);

/// Logs the report's error, which it must have, and any others of its streams.
void log_errors(const RunReport& report);

}  // namespace culvert::orchestrator
