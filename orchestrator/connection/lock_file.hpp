#pragma once

// The lock file records what `culvert install` has resolved, so that every machine runs the same.

#include <string>

#include "orchestrator/connection/connection.hpp"

namespace culvert::orchestrator {

/// "shop.lock" for "shop.yaml".
std::string lock_file_of(const std::string& connection_file);

/// Sets Endpoint::locked for each end that is still as it was recorded. The file need not exist.
void apply_lock_file(const std::string& path, Connection& connection);
/// Records each end's Endpoint::locked. Returns whether there was any.
bool write_lock_file(const std::string& path, const Connection& connection);

}  // namespace culvert::orchestrator
