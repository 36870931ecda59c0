#pragma once

#include "orchestrator/connection/connection.hpp"

namespace culvert::orchestrator {

/// Throws a configuration Error if the file source would read what the file destination writes.
void refuse_file_loop(const Connection& connection);

/// Whether both ends are one SQLite file that is not in WAL mode. No commit can then happen until
/// the read has ended.
bool read_blocks_commit(const Connection& connection);

}  // namespace culvert::orchestrator
