#pragma once

#include "orchestrator/connector/pipeline.hpp"

namespace culvert::orchestrator {

struct RemoveRequest {
  bool drops_tables = false;
  bool keeps_slot = false;  ///< The source is not contacted.
  bool dry_run = false;
};

struct RemoveResult {
  std::vector<StreamId> streams;  ///< Those that have state.
  std::vector<TableEffect> tables;
  std::vector<RetainedLog> slots;

  bool empty() const { return streams.empty() && tables.empty() && slots.empty(); }
  Json to_json(bool dry_run) const;
};

/// Ends the connection. Each step can be repeated, so a second call finishes what a first has left.
RemoveResult remove_connection(Pipeline& pipeline, const RemoveRequest& request);

}  // namespace culvert::orchestrator
