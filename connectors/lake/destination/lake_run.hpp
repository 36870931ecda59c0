#pragma once

#include <vector>

#include "connectors/lake/destination/lake.hpp"
#include "connectors/sdk/message_reader.hpp"
#include "connectors/shared/load/run_state.hpp"

namespace culvert::lake {

/// A `write` whose checks have passed.
struct Run {
  const Store& store;
  const Target& target;
  Lake& lake;
  const RunOptions& options;
  std::vector<LoadPlan>& plans;
  RunState& state;
};

void sync(const Run& run, MessageReader& input, Emitter& out);

void remove_connection(Lake& lake, const Target& target, const RunOptions& options,
                       MessageReader& input, Emitter& out);

/// Resets the streams, or replaces their state.
void edit(const Run& run, MessageReader& input, Emitter& out);

}  // namespace culvert::lake
