#pragma once

// Everything that Culvert writes to stderr passes through here, and is masked.

#include <string>
#include <string_view>
#include <vector>

#include "orchestrator/terminal/secrets.hpp"
#include "protocol/messages.hpp"

namespace culvert::orchestrator {

struct LogSettings {
  LogLevel level = LogLevel::info;
  bool json = false;
};

void configure_log(const LogSettings& settings);

/// The secrets of this process.
Secrets& secrets();

/// `origin` names the connector that spoke; it is empty for Culvert itself.
/// In a JSON log, the line also has the members of `details`.
void log(LogLevel level, std::string_view text, std::string_view origin = "",
         const Json& details = {});
bool logs_json();

/// Whether stderr is a terminal on which progress may be redrawn.
bool can_show_live_lines();
/// Replaces the lines that stay below the log. Each must fit the terminal's width.
void show_live_lines(std::vector<std::string> lines);

/// `text` on one line, without the control characters that could take over a terminal.
std::string printable(std::string_view text);

}  // namespace culvert::orchestrator
