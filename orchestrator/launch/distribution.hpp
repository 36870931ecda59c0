#pragma once

#include <string>
#include <vector>

namespace culvert::orchestrator {

/// A package that is installed in a virtualenv, as its .dist-info folder describes it.
struct Distribution {
  std::string name;  ///< Normalized.
  std::string version;
  bool from_location = false;  ///< It came from a path or a URL, and not from an index.
  std::string commit;          ///< If that was git.
  std::vector<std::string> requirements;
  std::vector<std::string> programs;
};

std::vector<Distribution> distributions_in(const std::string& virtualenv);

/// "airbyte-source-faker", as written. Empty for a path or a URL, which may hold a password.
std::string package_name(const std::string& requirement);
/// In the one spelling under which Python compares names.
std::string normalized_name(const std::string& requirement);

}  // namespace culvert::orchestrator
