#pragma once

#include <string>
#include <string_view>

#include "orchestrator/connection/connection.hpp"

namespace culvert::orchestrator {

inline constexpr const char* default_connection_file = "culvert.yaml";

/// Each throws a configuration Error that gives the line.
Connection read_connection_file(const std::string& path);
Connection parse_connection(const std::string& text, std::string_view file_name);

/// Replaces ${NAME} and ${NAME:-default} from the environment. "$${" is a literal "${".
std::string expand_variables(std::string_view text);

}  // namespace culvert::orchestrator
