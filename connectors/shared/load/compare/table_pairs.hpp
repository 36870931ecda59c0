// What a comparison sets side by side: the rows that were read, and those that are stored.
#pragma once

#include <string>
#include <vector>

#include "connectors/shared/load/stager.hpp"

namespace culvert {

/// Some rows, as pieces of SQL.
struct ComparedRows {
  std::string from;                 ///< Empty if there are none.
  std::vector<std::string> values;  ///< Dialect::groupable().
  std::string counts = "1";         ///< 0 for a row that is deleted, or has been superseded.
  /// 1 for an earlier version under `append`. The source may still have it, but need not.
  std::string is_spare = "0";
};

struct TablePair {
  ComparedRows read;
  ComparedRows stored;
};

/// All the pairs of one stream.
struct TablePairs {
  std::size_t root_index = 0;  ///< Among the plan's tables.
  TablePair root;
  std::vector<Column> columns;  ///< Of the root's values.
  std::vector<std::size_t>
      key;                ///< Indexes into those. Without one, all the values identify a row.
  ComparedRows versions;  ///< The history's active ones.
  std::vector<TablePair> children;
  ComparedRows changes;  ///< What the next sync would load.

  /// For the root's rows, its versions or its changes.
  std::string identity(const Dialect& dialect, const ComparedRows& rows) const;
};

/// Whether the stream appends whole reads or a log's changes, so that its table is no copy of the
/// source.
bool is_journal(const LoadPlan& plan);

/// Throws a configuration Error if the stream's tables cannot be compared, or be repaired.
void require_comparable(Warehouse& warehouse, const LoadPlan& plan, RunAction action);

/// `changes` is null if there was no second read.
TablePairs pair_tables(Warehouse& warehouse, const LoadPlan& plan, const StagedStream& read,
                       const StagedStream* changes);

}  // namespace culvert
