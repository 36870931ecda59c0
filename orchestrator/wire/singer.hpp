#pragma once

#include <memory>

#include "orchestrator/wire/wire.hpp"

namespace culvert::orchestrator {

std::unique_ptr<WireFactory> make_tap_wires(const WireContext& context);
std::unique_ptr<WireFactory> make_target_wires(const WireContext& context);

}  // namespace culvert::orchestrator
