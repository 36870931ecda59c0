#pragma once

#include "connectors/shared/load/ledger.hpp"

namespace culvert {

/// Inside the caller's transaction: deletes from all the tables the records that meet the
/// conditions, and all others that have their keys. Rows are matched here and not in SQL, so that
/// no value reaches the server's log, and so that raw JSON and changed values are searched alike.
std::vector<TableEffect> erase_records(Warehouse& warehouse, const StreamLayout& layout,
                                       const Erasure& erasure);

}  // namespace culvert
