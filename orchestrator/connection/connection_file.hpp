#pragma once

#include <set>
#include <string>
#include <string_view>

#include "orchestrator/connection/connection.hpp"

namespace culvert::orchestrator {

inline constexpr const char* default_connection_file = "culvert.yaml";

/// Each throws a configuration Error that gives the line. The top-level keys in `unused` are passed
/// over, so that their variables need not be set.
Connection read_connection_file(const std::string& path, const std::set<std::string>& unused = {});
Connection parse_connection(const std::string& text, std::string_view file_name,
                            const std::set<std::string>& unused = {});

/// Replaces ${NAME} and ${NAME:-default} from the environment. "$${" is a literal "${".
std::string expand_variables(std::string_view text);

}  // namespace culvert::orchestrator
