#pragma once

#include "connectors/sdk/emitter.hpp"
#include "connectors/shared/extract/database.hpp"

namespace culvert::extract {

/// Emits the rows in a range, or all rows, on several lanes and so in any order.
using SlicedRead = std::function<void(const CursorRange*)>;

/// Whether the stream can do without the order of its cursor, and its table is to be read in full.
bool can_read_in_slices(const ConfiguredStream& stream, const Table& table, const Json& state);

/// Emits the rows of `table` that `state` does not cover, in cursor order, with checkpoints. With
/// `read_slices`, which may be empty, that emits all but the latest rows, and one checkpoint
/// follows.
void read_incrementally(Database& database, const ConfiguredStream& stream, const Table& table,
                        const Json& state, Emitter& out, const SlicedRead& read_slices);

}  // namespace culvert::extract
