#pragma once

// A table that was UNLOGGED for a while has changes that the log lacks, and all that shows it
// afterwards is a new file. But VACUUM FULL, CLUSTER and TRUNCATE give it one too.

#include <cstdint>

#include "connectors/postgres/connection.hpp"
#include "connectors/postgres/source/cdc/captured_table.hpp"

namespace culvert::postgres_source::cdc {

/// Whether the leaf's rows prove that its new file does not come from ALTER TABLE. `horizon` is a
/// transaction that is older than the new file, or 0. `truncated` says whether the log has shown a
/// TRUNCATE of it by the transaction that last changed its row in pg_class.
bool is_harmless_rewrite(postgres::Connection& connection, const CapturedTable& table,
                         const Leaf& leaf, std::int64_t horizon, bool truncated);

}  // namespace culvert::postgres_source::cdc
