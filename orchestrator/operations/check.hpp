#pragma once

#include <optional>

#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/run/run_report.hpp"

namespace culvert::orchestrator {

struct CheckResult {
  RunReport source;
  RunReport destination;
  std::optional<RunReport> streams;  ///< Empty unless both ends have passed.

  /// The first failure, if there is one.
  const RunReport& overall() const {
    if (streams) return *streams;
    return source.error ? source : destination;
  }
};

/// Tests both ends, and then makes every check of a sync that needs no rows. It changes nothing.
/// Failures are logged, and are in the result.
CheckResult check_connection(Pipeline& pipeline);

}  // namespace culvert::orchestrator
