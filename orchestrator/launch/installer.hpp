#pragma once

#include <string>
#include <vector>

#include "orchestrator/connection/connection.hpp"

namespace culvert::orchestrator {

/// A connector, or the CDK, as pip installs it.
struct PythonPackage {
  std::vector<std::string> arguments;        ///< For `pip install`. Mostly one requirement.
  std::string executable;                    ///< Empty if it must be guessed.
  std::vector<std::string> python_versions;  ///< Those that it supports, if they are known.
  bool renews = false;  ///< Resolve its versions afresh, although it is installed.
};

/// Makes a virtualenv at `path` with the package, and with the end's requirements and overrides, in
/// the versions of the end's lock. Throws a configuration Error that names the cause.
void install_package(const PythonPackage& package, const Endpoint& endpoint,
                     const std::string& python, const std::string& folder, const std::string& path);

}  // namespace culvert::orchestrator
