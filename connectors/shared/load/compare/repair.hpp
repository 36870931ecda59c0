#pragma once

#include "connectors/sdk/emitter.hpp"
#include "connectors/shared/load/compare/differences.hpp"

namespace culvert {

/// Inside the caller's transaction, and for Culvert's own tables: replaces the stored rows of all
/// that `found` lists with those that were read. A history gains versions, and loses none.
void repair(Warehouse& warehouse, const LoadPlan& plan, const StagedStream& read,
            const TablePairs& pairs, const Differences& found, Emitter& out);

}  // namespace culvert
