// Steps of a run that every destination with state takes, whether it has SQL or not.

#pragma once

#include <vector>

#include "connectors/sdk/message_reader.hpp"
#include "connectors/sdk/pending_echoes.hpp"
#include "connectors/shared/load/run_state.hpp"
#include "connectors/shared/normalize/row_encoder.hpp"

namespace culvert {

/// For the STATE that `input` has just read. Returns the streams that it asks to be committed now.
std::vector<std::size_t> take_state(const MessageReader& input, const std::vector<LoadPlan>& plans,
                                    RunState& state, PendingEchoes& echoes);

/// At the end of the input: the streams to commit. Throws if the run may commit none.
std::vector<std::size_t> completed_streams(const MessageReader& input,
                                           const std::vector<LoadPlan>& plans,
                                           const RunState& state);

/// All the input of a run that resets or sets state. Returns the echoes that follow its commit.
std::vector<Json> take_new_state(MessageReader& input, RunState& state);

void warn_of_deviations(const LoadPlan& plan, const Deviations& found, Emitter& out);

}  // namespace culvert
