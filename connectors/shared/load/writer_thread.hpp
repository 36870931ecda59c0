#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "connectors/shared/load/bulk_writer.hpp"
#include "protocol/error.hpp"

namespace culvert {

/// One table's rows on their way into the database.
struct StagedTable {
  StagingTable table;
  RowBatch batch;         ///< Not yet handed to a writer.
  std::int64_t rows = 0;  ///< Handed to a writer.

  // The writer's, except after WriterThread::drain().
  bool created = false;
  std::optional<Error> rejection;  ///< Why the database refused its rows.
};

/// Runs a BulkWriter, so that the database works while the next records are parsed.
class WriterThread {
 public:
  /// With `tolerant`, refused rows fail just their table; otherwise they fail the writer.
  WriterThread(std::unique_ptr<BulkWriter> writer, bool tolerant);
  /// Abandons whatever is not written.
  ~WriterThread();

  /// Takes the table's batch, and waits if the queue is full: a slow database slows the source.
  /// Both throw the writer's error, once there is one.
  void submit(StagedTable& table);
  /// Waits until all rows are in their tables and the connection is idle.
  void drain();

 private:
  struct Job {
    StagedTable* table = nullptr;  ///< Null only ends the load that is under way.
    RowBatch batch;
  };

  void push(Job job);
  void run();
  /// Waits for a job. Empty once the thread is to stop.
  std::optional<Job> take();
  /// The next job's batch, if that comes soon and is for `table`.
  std::optional<RowBatch> take_more(const StagedTable& table);
  Job pop();
  void load(StagedTable& table, RowBatch first);

  std::unique_ptr<BulkWriter> writer_;
  BulkWriter::Appetite appetite_;
  bool tolerant_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  std::size_t queued_bytes_ = 0;
  bool busy_ = false;
  bool stopping_ = false;
  std::optional<Error> failure_;
  std::thread thread_;
};

}  // namespace culvert
