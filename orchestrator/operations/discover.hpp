#pragma once

#include <set>

#include "orchestrator/connector/pipeline.hpp"

namespace culvert::orchestrator {

struct Discovery {
  Catalog catalog;
  std::set<StreamId> selected;  ///< Those that a sync of the connection would read.
};

/// Asks the source for its streams. It changes nothing.
Discovery discover_streams(Pipeline& pipeline);

}  // namespace culvert::orchestrator
