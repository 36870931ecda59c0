#include "support/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace culvert {

void run_in_parallel(std::size_t task_count, std::size_t thread_count, const ParallelTask& run,
                     const std::function<void()>& on_failure) {
  std::atomic<std::size_t> next_task = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr first_failure;
  const auto work = [&](std::size_t thread) {
    try {
      for (std::size_t task = next_task++; task < task_count && !failed; task = next_task++) {
        run(task, thread);
      }
    } catch (...) {
      if (failed.exchange(true)) return;
      first_failure = std::current_exception();
      if (on_failure) on_failure();
    }
  };
  std::vector<std::jthread> others;
  for (std::size_t thread = 1; thread < std::min(thread_count, task_count); ++thread) {
    others.emplace_back(work, thread);
  }
  work(0);
  others.clear();
  if (first_failure) std::rethrow_exception(first_failure);
}

}  // namespace culvert
