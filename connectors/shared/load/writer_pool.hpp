#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "connectors/shared/load/warehouse.hpp"
#include "protocol/extensions.hpp"

namespace culvert {

/// One table's rows on their way into the database.
struct StagedTable {
  StagingTable table;
  /// Several writers may load it at once, so its rows may be stored in any order.
  bool shared = false;
  RowBatch batch;         ///< Not yet handed to the writers.
  std::int64_t rows = 0;  ///< Handed to them.

  // The pool's, except after WriterPool::drain().
  bool created = false;
  std::optional<Error> rejection;  ///< Why the database refused its rows.
};

/// Runs BulkWriters on threads, so that the database works while the next records are parsed. It
/// starts with one, and opens the others when there is work for them.
class WriterPool {
 public:
  using Task = std::function<void(BulkWriter&)>;

  /// If the run continues on errors, refused rows fail just their table; otherwise they fail the
  /// pool.
  WriterPool(Warehouse& warehouse, const RunOptions& options);
  /// Abandons whatever is not written.
  ~WriterPool();

  /// Takes the table's batch, and waits if the queue is full: a slow database slows the source.
  /// Both throw a writer's error, once there is one.
  void submit(StagedTable& table);
  /// Waits until all rows are in their tables and the connections are idle.
  void drain();
  /// After drain(): runs the tasks side by side on the writers that are open.
  void run(const std::vector<Task>& tasks);

 private:
  /// A table that has batches waiting, or is being loaded.
  struct Queue {
    StagedTable* table;
    std::deque<RowBatch> batches;
    int writers = 0;
  };
  using Lock = std::unique_lock<std::mutex>;
  using Queues = std::list<Queue>;

  void start_writers(std::size_t count);
  void work(std::size_t number);
  /// The queue that a free writer should serve; otherwise the end.
  Queues::iterator find_work();
  /// Both release the lock while they wait, or while the database works.
  void load(BulkWriter& writer, Queue& queue, Lock& lock);
  std::optional<RowBatch> await_batch(Queue& queue, Lock& lock);
  RowBatch pop(Queue& queue);
  bool is_behind() const { return queued_bytes_ >= backlog_bytes_; }

  Warehouse& warehouse_;
  SqlTraits::Writers kind_;
  bool tolerant_;
  BulkWriter::Appetite appetite_;
  std::size_t backlog_bytes_ = 0;  ///< From here on, a writer helps with another one's table.
  std::vector<std::thread> threads_;

  std::mutex mutex_;
  std::condition_variable work_changed_;              ///< Wakes the writers.
  std::condition_variable progressed_;                ///< Wakes the caller.
  std::vector<std::unique_ptr<BulkWriter>> writers_;  ///< Null until it is open.
  Queues queues_;
  std::size_t queued_bytes_ = 0;
  std::size_t opening_ = 0;
  bool draining_ = false;
  bool stopping_ = false;
  std::optional<Error> failure_;
};

}  // namespace culvert
