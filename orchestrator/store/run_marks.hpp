// A run that has not ended is either going on or was killed. A lock tells which, because the kernel
// releases it with the process.
#pragma once

#include <cstdint>

#include "orchestrator/store/home.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {

/// The mark lasts as long as the descriptor. A process can have only one at a time.
FileDescriptor mark_as_running(Home& home, std::int64_t run);

bool is_running(const Home& home, std::int64_t run);

}  // namespace culvert::orchestrator
