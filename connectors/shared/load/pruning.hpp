#pragma once

#include <optional>

#include "connectors/shared/load/finalizer.hpp"

namespace culvert {

/// Before the commit of a keyed stream: drops the staged records that must leave no trace. For a
/// user's table those are all but each key's last. Under a filter they are the deletes of rows that
/// it has always refused.
void prune_staging(Warehouse& warehouse, const LoadPlan& plan, const StagedStream& staged,
                   const std::optional<Cutoff>& cutoff);

/// For a keyed stream: drops all staged records but the last of each key.
void keep_last_of_each_key(Warehouse& warehouse, const LoadPlan& plan, const StagedStream& staged);

}  // namespace culvert
