#pragma once

#include <memory>
#include <vector>

#include "connectors/shared/load/load_plan.hpp"
#include "connectors/shared/load/writer_pool.hpp"

namespace culvert {

/// A stream's staging: an entry for each table of its plan, null for those that are not in
/// use.
using StagedStream = std::vector<std::unique_ptr<StagedTable>>;

/// Whether `staged` is renamed into place, instead of being copied.
inline bool is_adopted(const std::unique_ptr<StagedTable>& staged) {
  return staged && staged->table.adoptable && staged->rows > 0;
}

/// Qualified; empty if it has no rows.
inline std::string staging_name(const Dialect& dialect,
                                const std::unique_ptr<StagedTable>& staged) {
  return staged && staged->rows > 0 ? dialect.staging_table(staged->table.name) : "";
}

/// Gathers rows per table under one budget, because streams and child tables interleave, and moves
/// them into staging tables. Those are created when their first rows come.
class Stager {
 public:
  Stager(Warehouse& warehouse, const std::vector<LoadPlan>& plans, const RunOptions& options);
  /// Drops the staging tables that are left.
  ~Stager();

  /// `batches` has an entry for each table.
  void add(std::size_t stream, std::vector<RowBatch> batches);
  /// Writes out the streams' rows. The warehouse is free until the next add().
  void flush(const std::vector<std::size_t>& streams);
  /// After flush(): runs the tasks side by side.
  void run(const std::vector<WriterPool::Task>& tasks) { writers_->run(tasks); }
  const StagedStream& staged(std::size_t stream) const { return streams_[stream]; }

  /// After a commit: drops the stream's staging tables, so that its next rows start new ones.
  /// Inside the transaction, a thousand streams' drops would exhaust the server's locks.
  void discard(std::size_t stream) noexcept;
  /// Forgets rows that are not written yet, after the stream has failed.
  void abandon(std::size_t stream);

 private:
  void submit_all(std::size_t stream);

  Warehouse& warehouse_;
  std::vector<StagedStream> streams_;
  std::vector<std::size_t> waiting_bytes_;  ///< Per stream.
  std::size_t total_waiting_bytes_ = 0;
  std::optional<WriterPool> writers_;
};

}  // namespace culvert
