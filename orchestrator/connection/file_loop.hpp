#pragma once

#include "orchestrator/connection/connection.hpp"

namespace culvert::orchestrator {

/// Throws a configuration Error if the file source would read what the file destination writes.
void refuse_file_loop(const Connection& connection);

/// Whether the destination is a file to which nothing can be committed until the read has ended.
bool read_blocks_commit(const Connection& connection, const Stream& stream);

}  // namespace culvert::orchestrator
