#pragma once

// The parts `streams` and `defaults` of a connection file.

#include <vector>

#include "orchestrator/connection/connection.hpp"
#include "orchestrator/connection/yaml.hpp"

namespace culvert::orchestrator {

std::vector<StreamEntry> streams_of(const YamlNode& mapping);
StreamEntry defaults_of(const YamlNode& mapping);

}  // namespace culvert::orchestrator
