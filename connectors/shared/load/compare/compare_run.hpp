#pragma once

#include "connectors/shared/load/load_run.hpp"

namespace culvert {

/// Before the source starts. Throws a configuration Error for a stream that cannot be compared.
void prepare_comparison(const LoadRun::Context& context);

/// A `write` with the action `compare` or `repair`. It stages a full read and then the changes
/// since the saved state, and sends a Comparison for each stream. The caller holds the streams'
/// locks.
void run_comparison(const LoadRun::Context& context, MessageReader& input, Emitter& out);

}  // namespace culvert
