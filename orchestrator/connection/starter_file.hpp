#pragma once

#include <string>
#include <vector>

#include "orchestrator/connection/connection.hpp"
#include "protocol/catalog.hpp"

namespace culvert::orchestrator {

struct StarterFile {
  std::string text;
  std::vector<std::string> variables;  ///< Those that stand in for passwords.
};

/// A commented connection file for the ends that the two short forms name.
StarterFile starter_file(const Connection& connection, const std::string& source,
                         const std::string& destination, const Catalog& catalog);

}  // namespace culvert::orchestrator
