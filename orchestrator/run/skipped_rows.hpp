#pragma once

#include <string>

#include "orchestrator/store/home.hpp"
#include "protocol/extensions.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {

/// Saves the rows that a source leaves out during one attempt, as JSON Lines in Culvert's home.
class SkippedRows {
 public:
  explicit SkippedRows(Home& home) : home_(home) {}

  /// The file is made by the first. Without `with_text`, only the row's place is saved.
  void save(const std::string& run_id, const SkippedRow& row, bool with_text);
  const std::string& path() const { return path_; }

 private:
  Home& home_;
  std::string path_;
  FileDescriptor file_;
};

}  // namespace culvert::orchestrator
