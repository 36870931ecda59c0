#pragma once

#include <string>

#include "orchestrator/connection/starter_file.hpp"
#include "orchestrator/connector/pipeline.hpp"

namespace culvert::orchestrator {

/// `source` and `destination` are the short forms of the pipeline's ends.
StarterFile start_connection_file(Pipeline& pipeline, const std::string& source,
                                  const std::string& destination);

}  // namespace culvert::orchestrator
