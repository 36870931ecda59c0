#pragma once

#include <memory>

#include "orchestrator/wire/wire.hpp"

namespace culvert::orchestrator {

std::unique_ptr<WireFactory> make_tap_wires(const WireContext& context);
/// `spec`, with what Culvert can do through any target.
Json as_target_spec(Json spec);
std::unique_ptr<WireFactory> make_target_wires(const WireContext& context);

}  // namespace culvert::orchestrator
