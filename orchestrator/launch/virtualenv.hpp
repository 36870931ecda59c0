#pragma once

#include <string>
#include <vector>

#include "orchestrator/launch/installer.hpp"
#include "orchestrator/store/home.hpp"

namespace culvert::orchestrator {

/// A virtualenv of one package in Culvert's home, shared by all ends that ask for the same.
class Virtualenv {
 public:
  /// Installs it unless that was done. Concurrent runs take turns, and an install that was cut
  /// short is made again. Throws a configuration Error.
  Virtualenv(const PythonPackage& package, const Endpoint& endpoint, const std::string& folder,
             Home& home);

  std::string python() const { return path_ + "/bin/python"; }
  /// The path of the connector. `executable` may be empty. Throws a configuration Error.
  std::string program(const std::string& executable, Role role) const;
  /// For the lock file: the version of every package in it.
  Json record() const;

 private:
  std::string requirement_;
  std::string path_;
};

}  // namespace culvert::orchestrator
