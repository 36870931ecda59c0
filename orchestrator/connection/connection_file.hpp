#pragma once

#include <set>
#include <string>
#include <string_view>

#include "orchestrator/connection/connection.hpp"

namespace culvert::orchestrator {

inline constexpr const char* default_connection_file = "culvert.yaml";

/// Each throws a configuration Error that gives the line. A top-level key in `unused` is passed
/// over if one of its variables is not set. With "config" among them, the ends' settings are left
/// out, and only an end in short form can be passed over.
Connection read_connection_file(const std::string& path, const std::set<std::string>& unused = {});
Connection parse_connection(const std::string& text, std::string_view file_name,
                            const std::set<std::string>& unused = {});

/// Replaces ${NAME} and ${NAME:-default} from the environment. "$${" is a literal "${".
std::string expand_variables(std::string_view text);

/// From a file with mistakes, what it takes to report them: the name, which may be empty, the
/// folder and the hook for failures. Throws a configuration Error if the file is not YAML.
Connection salvage_connection(const std::string& path);

/// Tells a connection file, even one with mistakes, from other YAML such as a manifest.
enum class Likeness { alike, unlike, unreadable };
Likeness likeness_to_connection_file(const std::string& path);

}  // namespace culvert::orchestrator
