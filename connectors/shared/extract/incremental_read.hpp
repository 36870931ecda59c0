#pragma once

#include "connectors/sdk/emitter.hpp"
#include "connectors/shared/extract/database.hpp"

namespace culvert::extract {

/// Emits the rows of `table` that `state` does not cover, in cursor order, with checkpoints.
void read_incrementally(Database& database, const ConfiguredStream& stream, const Table& table,
                        const Json& state, Emitter& out);

}  // namespace culvert::extract
