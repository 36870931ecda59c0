#pragma once

#include "orchestrator/connection/connection.hpp"

namespace culvert::orchestrator {

/// The options that say where a stream's tables are: `table` and `schema`, with their placeholders
/// filled. Throws a configuration Error for one that cannot be.
StreamOptions placement_of(const StreamId& stream, const StreamSettings& settings);

}  // namespace culvert::orchestrator
