#pragma once

// ALTER COLUMN TYPE writes every row anew, so a transaction with an older snapshot then sees an
// empty table. Rows that COPY FREEZE writes are visible to every snapshot.

#include <string>

#include "connectors/postgres/connection.hpp"

namespace culvert::postgres {

/// False if writing the rows again would fire triggers, or foreign keys forbid it. `table` is
/// quoted.
bool can_refreeze(Connection& connection, const std::string& table);

/// Writes the table's rows again as frozen, by way of a file in TMPDIR. The caller's transaction
/// holds the table's exclusive lock.
void refreeze(Connection& connection, const std::string& table);

}  // namespace culvert::postgres
