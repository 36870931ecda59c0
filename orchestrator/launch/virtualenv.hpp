#pragma once

#include <string>

#include "orchestrator/connection/connection.hpp"
#include "orchestrator/store/home.hpp"

namespace culvert::orchestrator {

/// Returns the path of the connector that `requirement` provides, first installing it into a
/// virtualenv of its own in Culvert's home unless that was done. Concurrent runs take turns, and an
/// install that was cut short is made again. Throws a configuration Error.
std::string install_from_pypi(const std::string& requirement, const Endpoint& endpoint,
                              const std::string& folder, Home& home);

}  // namespace culvert::orchestrator
