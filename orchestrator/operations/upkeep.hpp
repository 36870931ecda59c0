// What `compare`, `erase` and `remove` share.
#pragma once

#include <functional>
#include <string_view>

#include "orchestrator/connector/pipeline.hpp"

namespace culvert::orchestrator {

bool has_upkeep(Connector& connector);

/// Throws a configuration Error, "`deed` needs ...", unless the destination has the capability.
void require_upkeep(Pipeline& pipeline, std::string_view deed, std::string_view remedy = "");

/// Repeats `attempt` for some seconds while it throws that another run is in its way. That is long
/// enough to get in between two runs of `sync --follow`.
void wait_for_turn(const std::function<void()>& attempt);

}  // namespace culvert::orchestrator
