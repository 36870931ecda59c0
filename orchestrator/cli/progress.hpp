#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "orchestrator/cli/terminal.hpp"
#include "orchestrator/process/event_loop.hpp"
#include "orchestrator/run/run_report.hpp"

namespace culvert::orchestrator {

/// A line for each stream that fits, the busiest first, and one for the whole run. `rates` are the
/// streams' records per second.
std::vector<std::string> progress_lines(const RunReport& report, const std::vector<double>& rates,
                                        std::chrono::milliseconds elapsed, TerminalSize size);

/// Shows a sync on stderr: live lines on a terminal, elsewhere a log line now and then. A JSON log
/// gets an event every second, and one at the end.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void update(const RunReport& report);
  void finish(const RunReport& report);

 private:
  void show(const RunReport& report);
  void measure_rates(const RunReport& report, Clock::duration interval);

  Clock::time_point started_ = Clock::now();
  Clock::time_point shown_ = started_;
  std::vector<std::int64_t> records_;
  std::vector<double> rates_;
};

}  // namespace culvert::orchestrator
