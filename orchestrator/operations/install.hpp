#pragma once

#include <string>

#include "orchestrator/connection/connection.hpp"

namespace culvert::orchestrator {

struct Installation {
  Connection connection;  ///< With what is now locked for each end.
  std::string lock_file;  ///< Empty if there was nothing to record.
  Json warnings;
};

/// Fetches and installs what the ends of the connection file need, and records the versions beside
/// it. With `upgrades`, whatever the file leaves open is resolved afresh.
Installation install_connection(const std::string& path, bool upgrades);

}  // namespace culvert::orchestrator
