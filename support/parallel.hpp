#pragma once

#include <cstddef>
#include <functional>

namespace culvert {

using ParallelTask = std::function<void(std::size_t task, std::size_t thread)>;

/// Runs the tasks 0, 1, 2, ... on the threads 0, 1, 2, ..., each on whichever is free. Thread 0 is
/// the caller's. After an exception no task is started, and `on_failure` may hurry the others
/// along. The first exception is thrown again once they have ended.
void run_in_parallel(std::size_t task_count, std::size_t thread_count, const ParallelTask& run,
                     const std::function<void()>& on_failure = {});

}  // namespace culvert
