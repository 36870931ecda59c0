// Everything that Culvert writes to stderr passes through here.

#pragma once

#include <string>
#include <vector>

#include "orchestrator/events/log.hpp"

namespace culvert::orchestrator {

struct LogSettings {
  LogLevel level = LogLevel::info;
  bool json = false;
};

/// Prints the log's events from now on.
void configure_log(const LogSettings& settings);
bool logs_json();

/// Whether stderr is a terminal on which progress may be redrawn.
bool can_show_live_lines();
/// Replaces the lines that stay below the log. Each must fit the terminal's width.
void show_live_lines(std::vector<std::string> lines);

}  // namespace culvert::orchestrator
