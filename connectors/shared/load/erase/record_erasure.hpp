#pragma once

#include <set>
#include <span>

#include "connectors/shared/load/ledger.hpp"

namespace culvert {

struct ErasedRecords {
  std::vector<TableEffect> effects;
  std::set<std::string> cursors;  ///< Their cursors' values, where those are words.
};

/// Inside the caller's transaction: deletes the records that meet the conditions, and all others
/// that have their keys. `layouts` are one stream's, under each `table:` that it has had. Rows are
/// matched here and not in SQL, so that no value reaches the server's log, and so that raw JSON and
/// changed values are searched alike.
ErasedRecords erase_records(Warehouse& warehouse, std::span<const StreamLayout> layouts,
                            const Erasure& erasure);

}  // namespace culvert
