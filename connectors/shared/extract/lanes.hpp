#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "connectors/sdk/emitter.hpp"
#include "connectors/shared/extract/database.hpp"

namespace culvert::extract {

/// What one thread reads with.
struct Lane {
  Database& database;
  Emitter& out;
};

/// Reads one moment of a database on as many threads as the run has jobs.
class Lanes {
 public:
  Lanes(Database& database, Emitter& out, const RunOptions& options);

  /// For use outside run().
  const Lane& main() const { return main_; }
  /// Whether the run commits at checkpoints, which can only stand between rows that come in order.
  bool keeps_order() const { return twins_.empty() || commits_early_; }

  /// The slices in which the stream's table is worth reading; none if it should be read whole.
  std::vector<Slice> slices(const ConfiguredStream& stream, const Table& table);
  /// Runs the tasks 0, 1, 2, ... side by side. If one throws, all stop.
  void run(std::size_t count, const std::function<void(std::size_t task, const Lane&)>& read);

 private:
  Lane main_;
  bool commits_early_;
  std::vector<std::unique_ptr<Database>> twins_;
};

}  // namespace culvert::extract
