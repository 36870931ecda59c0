#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "protocol/json.hpp"

namespace culvert {

/// Writes a line to standard error, which the orchestrator logs. Any thread may call it.
void print_notice(const std::string& text);

/// How a connection to a database waits for another program's lock.
struct LockWait {
  /// A wait that is shorter than this is not worth a word.
  static constexpr std::chrono::milliseconds notice_after{1500};

  std::chrono::milliseconds limit = std::chrono::minutes(10);
  std::function<void(const std::string&)> on_wait = print_notice;

  /// Reads the setting `lock_timeout`. Throws a configuration Error if that is no duration.
  static LockWait from_config(const Json& config, std::chrono::milliseconds default_limit);

  /// "60 s".
  std::string limit_text() const;
};

}  // namespace culvert
