#pragma once

#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/run/history_entry.hpp"
#include "orchestrator/run/run_report.hpp"

namespace culvert::orchestrator {

/// After `history`, which may be null, has ended with `report`: runs the connection's hook for that
/// outcome, if it has one. A hook that fails adds a warning to both, and changes nothing else.
/// Returns false if a signal came meanwhile.
bool run_hook(Pipeline& pipeline, RunReport& report, HistoryEntry* history);

}  // namespace culvert::orchestrator
