#pragma once

#include <string>
#include <vector>

#include "orchestrator/connector/pipeline.hpp"
#include "protocol/catalog.hpp"

namespace culvert::orchestrator::dbt {

struct LoadedStream {
  ConfiguredStream settings;
  std::vector<TableLayout> tables;  ///< Those that Culvert writes.
  /// The final table, then the children, parents first. Under `tables: raw`, those that Culvert
  /// would write. Empty if there is no raw table to make them from.
  std::vector<TableLayout> modelled;

  /// Null if there is no such table.
  const TableLayout* table(TableRole role) const;
};

/// Asks the source for its streams and the destination for their tables. It changes nothing.
std::vector<LoadedStream> inspect_streams(Pipeline& pipeline);

}  // namespace culvert::orchestrator::dbt
