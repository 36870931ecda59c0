#include "connectors/shared/load/writer_pool.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "support/parallel.hpp"

namespace culvert {
namespace {

/// A transaction left open while a slow source thinks would hold back the server's vacuum.
constexpr std::chrono::seconds max_idle_time{2};

using Writers = SqlTraits::Writers;

std::size_t count_writers(Writers kind, int jobs) {
  if (kind == Writers::one) return 1;
  return kind == Writers::two_apart ? 2 : static_cast<std::size_t>(std::max(jobs, 2));
}

/// Calls `step` without the lock, and has the lock again afterwards even if it throws.
void unlocked(std::unique_lock<std::mutex>& lock, const std::function<void()>& step) {
  lock.unlock();
  try {
    step();
  } catch (...) {
    lock.lock();
    throw;
  }
  lock.lock();
}

}  // namespace

WriterPool::WriterPool(Warehouse& warehouse, const RunOptions& options)
    : warehouse_(warehouse),
      kind_(warehouse.dialect().sql_traits().writers),
      tolerant_(options.continue_on_error) {
  writers_.resize(count_writers(kind_, options.jobs));
  writers_[0] = warehouse.bulk_writer(0);
  appetite_ = writers_[0]->appetite();
  // With `jobs` we do not wait for a backlog: a slow network hides one in its buffers.
  if (options.jobs == 1) backlog_bytes_ = appetite_.queue_bytes / 2;
}

WriterPool::~WriterPool() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  work_changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WriterPool::submit(StagedTable& table) {
  Lock lock(mutex_);
  const bool needs_all = kind_ == Writers::two_apart || (table.shared && is_behind());
  start_writers(needs_all ? writers_.size() : 1);
  progressed_.wait(lock, [&] { return failure_ || queued_bytes_ < appetite_.queue_bytes; });
  if (failure_) throw Error(*failure_);

  auto queue = std::ranges::find(queues_, &table, &Queue::table);
  if (queue == queues_.end()) queue = queues_.insert(queue, {&table});
  table.rows += static_cast<std::int64_t>(table.batch.rows());
  queued_bytes_ += table.batch.bytes();
  queue->batches.push_back(std::exchange(table.batch, {}));
  work_changed_.notify_all();
}

void WriterPool::drain() {
  Lock lock(mutex_);
  draining_ = true;
  work_changed_.notify_all();
  progressed_.wait(lock, [&] { return failure_ || (queues_.empty() && opening_ == 0); });
  draining_ = false;
  if (failure_) throw Error(*failure_);
}

void WriterPool::run(const std::vector<Task>& tasks) {
  run_in_parallel(tasks.size(), threads_.size(),
                  [&](std::size_t task, std::size_t thread) { tasks[task](*writers_[thread]); });
}

void WriterPool::start_writers(std::size_t count) {
  while (threads_.size() < count) {
    ++opening_;
    threads_.emplace_back(&WriterPool::work, this, threads_.size());
  }
}

void WriterPool::work(std::size_t number) {
  Lock lock(mutex_);
  try {
    std::unique_ptr<BulkWriter>& writer = writers_[number];
    if (!writer) unlocked(lock, [&] { writer = warehouse_.bulk_writer(number); });
    --opening_;
    while (true) {
      progressed_.notify_all();
      work_changed_.wait(lock, [&] { return stopping_ || find_work() != queues_.end(); });
      if (stopping_) return;
      const auto queue = find_work();
      ++queue->writers;
      load(*writer, *queue, lock);
      if (--queue->writers == 0 && queue->batches.empty()) {
        queues_.erase(queue);
      } else {
        queues_.splice(queues_.end(), queues_, queue);
      }
      work_changed_.notify_all();
    }
  } catch (const std::exception& exception) {
    if (!failure_) failure_ = as_error(exception);
    stopping_ = true;
    work_changed_.notify_all();
    progressed_.notify_all();
  }
}

WriterPool::Queues::iterator WriterPool::find_work() {
  const auto unserved = std::ranges::find(queues_, 0, &Queue::writers);
  if (unserved != queues_.end() || (!is_behind() && !draining_)) return unserved;
  return std::ranges::find_if(queues_, [](const Queue& queue) {
    return queue.table->shared && queue.table->created && !queue.batches.empty();
  });
}

void WriterPool::load(BulkWriter& writer, Queue& queue, Lock& lock) {
  StagedTable& table = *queue.table;
  std::optional<RowBatch> batch = pop(queue);
  if (table.rejection) return;
  std::size_t loaded_bytes = 0;
  const NextBatch next = [&]() -> const RowBatch* {
    if (batch && loaded_bytes > 0) {
      batch.reset();
      Lock own(mutex_);
      if (loaded_bytes <= appetite_.load_bytes) batch = await_batch(queue, own);
    }
    if (!batch) return nullptr;
    loaded_bytes += batch->bytes();
    return &*batch;
  };
  try {
    if (!table.created) {
      unlocked(lock, [&] { writer.create(table.table); });
      table.created = true;
      work_changed_.notify_all();
    }
    unlocked(lock, [&] { writer.load(table.table, next); });
  } catch (const Error& error) {
    table.rejection = error.within("staging in '" + table.table.name.label() + "'");
    if (!tolerant_ || error.kind() != ErrorKind::data) throw Error(*table.rejection);
  }
}

/// Ending a load and starting another has its price, so a writer keeps to its table until that has
/// no batches and another needs it.
std::optional<RowBatch> WriterPool::await_batch(Queue& queue, Lock& lock) {
  work_changed_.wait_for(lock, max_idle_time, [&] {
    return stopping_ || draining_ || !queue.batches.empty() || find_work() != queues_.end();
  });
  if (stopping_) throw Error(ErrorKind::system, "the run was abandoned");
  if (queue.batches.empty()) return std::nullopt;
  return pop(queue);
}

RowBatch WriterPool::pop(Queue& queue) {
  RowBatch batch = std::move(queue.batches.front());
  queue.batches.pop_front();
  queued_bytes_ -= batch.bytes();
  progressed_.notify_all();
  return batch;
}

}  // namespace culvert
