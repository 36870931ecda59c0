#pragma once

#include <memory>

#include "orchestrator/launch/launcher.hpp"

namespace culvert::orchestrator {

/// Runs an image through docker or podman. Throws a configuration Error if there is neither.
std::unique_ptr<Launcher> make_container_launcher(const Endpoint& endpoint,
                                                  const std::string& image);

}  // namespace culvert::orchestrator
