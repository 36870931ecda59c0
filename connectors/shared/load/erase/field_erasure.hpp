#pragma once

#include <map>

#include "connectors/shared/load/ledger.hpp"

namespace culvert {

struct FieldErasureResult {
  std::vector<TableEffect> effects;
  std::multimap<TableName, std::string> emptied_columns;  ///< To be dropped after the commit.
  /// Current rows whose values did not give their old hash, so the new one may be wrong too.
  std::int64_t doubtful_hashes = 0;
};

/// Inside the caller's transaction: takes the fields out of all stored rows, and out of `layout`.
/// Each row gets the hash that a load without those fields would give it. No other value is
/// written.
FieldErasureResult erase_fields(Warehouse& warehouse, StreamLayout& layout,
                                const std::vector<std::string>& names);

}  // namespace culvert
