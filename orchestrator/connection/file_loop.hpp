#pragma once

#include "orchestrator/connection/connection.hpp"

namespace culvert::orchestrator {

/// Throws a configuration Error if the file source would read what the file destination writes.
void refuse_file_loop(const Connection& connection);

}  // namespace culvert::orchestrator
