#pragma once

#include <optional>
#include <string>
#include <vector>

#include "orchestrator/store/store.hpp"

namespace culvert::orchestrator {

/// How a connection stands, by its file and its history alone.
struct Health {
  std::string file;
  std::string name;  ///< Empty if the file does not give one.
  /// That of its last sync, or "killed", "never_run", "removed" or "invalid".
  std::string status;
  std::string error;
  bool is_running = false;
  bool is_stale = false;
  std::optional<PastRun> last_run;
  std::optional<PastRun> last_success;

  bool has_failed() const {
    return status != "succeeded" && status != "never_run" && status != "removed";
  }
  // Each is empty if no run has said.
  std::optional<std::int64_t> rows() const;
  std::optional<std::int64_t> retained_log_bytes() const;

  Json to_json() const;
};

/// For each of the files, and each connection file in or below the folders. What is wrong with one
/// is in its Health.
std::vector<Health> survey_connections(const std::vector<std::string>& paths);

}  // namespace culvert::orchestrator
