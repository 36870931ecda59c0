#pragma once

#include <string>

#include "protocol/json.hpp"

namespace culvert::orchestrator {

/// The SPEC payload of a low-code manifest. Its runner's own `spec` describes only the runner, and
/// so would mark no secrets. Throws a configuration Error.
Json manifest_spec(const std::string& text, const std::string& path);
/// Whether it has custom components, which are Python classes.
bool names_code(const std::string& text, const std::string& path);

}  // namespace culvert::orchestrator
