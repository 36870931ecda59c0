// Nothing below the command line prints. What it has to say while it works becomes an event.

#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "orchestrator/events/secrets.hpp"
#include "protocol/messages.hpp"

namespace culvert::orchestrator {

struct LogEvent {
  LogLevel level = LogLevel::info;
  std::string text;         ///< With its secrets masked.
  std::string_view origin;  ///< The connector that spoke; empty for Culvert itself.
  const Json& details;      ///< For programs, such as a warning's "code". Usually null.
  bool is_chatter = false;  ///< One of the many lines in which a third party tells of its progress.
};

/// Events of at least `level` go to `listener` from now on. Until then they go nowhere.
void listen_to_log(LogLevel level, std::function<void(const LogEvent&)> listener);

void log(LogLevel level, std::string_view text, std::string_view origin = "",
         const Json& details = {});

void log_chatter(std::string_view text, std::string_view origin);

/// The secrets of this process.
Secrets& secrets();

}  // namespace culvert::orchestrator
