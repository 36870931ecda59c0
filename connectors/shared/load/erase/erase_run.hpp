// The actions `erase` and `remove`. They go by what the ledger records and not by the catalog, so
// they also reach the tables that a stream had under an earlier `table:`.
#pragma once

#include "connectors/shared/load/load_run.hpp"

namespace culvert {

/// Each takes its own locks, and sends a TableEffect for each table.
void run_erasure(Warehouse& warehouse, const ConfiguredCatalog& catalog,
                 const CommitResolver& resolve, Emitter& out);
void run_removal(Warehouse& warehouse, const RunOptions& options, Emitter& out);

}  // namespace culvert
