#pragma once

#include <map>
#include <string>
#include <vector>

#include "orchestrator/dbt/loaded_stream.hpp"

namespace culvert::orchestrator::dbt {

struct Project {
  std::string name;  ///< Also that of its profile, and of the schema that it builds into.
  std::map<std::string, std::string> files;  ///< By relative path.
};

/// Pure.
Project make_project(const std::string& connection, const std::vector<LoadedStream>& streams);

}  // namespace culvert::orchestrator::dbt
