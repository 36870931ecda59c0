#pragma once

// Finding the programs that connectors are, or that they need.

#include <optional>
#include <string>
#include <vector>

#include "orchestrator/connection/connection.hpp"

namespace culvert::orchestrator {

/// The absolute path of the program `name` on PATH, or of `name` itself if it has a slash.
std::optional<std::string> find_on_path(const std::string& name);

/// One of Culvert's own programs. Throws a configuration Error.
std::string find_helper(const std::string& name);

bool has_bundled(const std::string& name, Role role);
/// The program of a `connector:` end. Throws a configuration Error.
std::string find_bundled(const Endpoint& endpoint);

/// The program of a `command:` end. A bare name is looked for in the connection's folder, then on
/// PATH. Throws a configuration Error.
std::string find_command(const std::string& name, const std::string& folder);

/// A variable from the end's `env:`, or else from Culvert's environment. Empty counts as unset.
std::optional<std::string> find_variable(const Endpoint& endpoint, const std::string& name);

}  // namespace culvert::orchestrator
