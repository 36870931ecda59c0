#pragma once

#include "orchestrator/operations/sync.hpp"

namespace culvert::orchestrator {

struct CompareResult {
  RunReport run;  ///< Each stream has its Comparison, unless there is an error.
  bool repairs = false;

  std::int64_t differences() const;
  int exit_code() const;
  /// Samples are values of the rows, so they stay out of the history.
  Json to_json(bool with_samples) const;
};

/// Compares the source with the tables, and if it `repairs`, makes them equal. Failures are in the
/// result.
CompareResult run_compare(Pipeline& pipeline, const std::vector<std::string>& streams, bool repairs,
                          const RunListener& listener);

}  // namespace culvert::orchestrator
