#pragma once

// The first load of a keyed stream mostly has each key once, and then there is nothing to merge:
// the staged rows are the tables.

#include <optional>

#include "connectors/shared/load/finalizer.hpp"

namespace culvert {

/// For a keyed stream whose staging is written: whether its rows can go into their tables as they
/// are. If so, the staging tables that will be adopted are filled and indexed; if not, none that a
/// merge fills is adoptable any more.
bool prepare_first_load(Warehouse& warehouse, Stager& stager, std::size_t stream,
                        const LoadPlan& plan, const std::optional<Cutoff>& cutoff);

}  // namespace culvert
