#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/run/run_report.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {

/// One run in the history. A history that cannot be written is a warning: no data depends on it.
class HistoryEntry {
 public:
  HistoryEntry(Pipeline& pipeline, const std::string& command);

  std::optional<std::int64_t> id() const { return id_; }
  /// `result` is what the command prints with --json.
  void end(const Json& result);
  /// Takes this run, or an earlier one, out of the history.
  void drop(std::optional<std::int64_t> id);

 private:
  void warn_of(const Error& error);

  Home& home_;
  WarningLog& warnings_;
  std::optional<std::int64_t> id_;
  FileDescriptor mark_;
};

}  // namespace culvert::orchestrator
