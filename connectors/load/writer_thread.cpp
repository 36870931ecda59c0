#include "connectors/load/writer_thread.hpp"

#include <chrono>

namespace culvert {
namespace {

/// Enough to ride out a database's pauses; more would only cost memory.
constexpr std::size_t max_queued_bytes = std::size_t{4} << 20;
/// A database may report a refused row only when the table is finished.
constexpr std::size_t max_open_bytes = std::size_t{64} << 20;
/// A transaction left open while a slow source thinks would hold back the server's vacuum.
constexpr std::chrono::seconds max_idle_time{2};

}  // namespace

WriterThread::WriterThread(std::unique_ptr<BulkWriter> writer, bool tolerant)
    : writer_(std::move(writer)), tolerant_(tolerant), thread_([this] { run(); }) {}

WriterThread::~WriterThread() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
  if (open_ != nullptr) writer_->abort();
}

void WriterThread::submit(StagedTable& table) {
  table.rows += static_cast<std::int64_t>(table.batch.rows());
  push({&table, std::exchange(table.batch, {})});
}

void WriterThread::drain() {
  push({});
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || (jobs_.empty() && !busy_); });
  if (failure_) throw Error(*failure_);
}

void WriterThread::push(Job job) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || queued_bytes_ < max_queued_bytes; });
  if (failure_) throw Error(*failure_);
  queued_bytes_ += job.batch.bytes();
  jobs_.push_back(std::move(job));
  changed_.notify_all();
}

void WriterThread::run() {
  try {
    while (const std::optional<Job> job = take()) {
      job->table == nullptr ? close() : write(*job->table, job->batch);
    }
  } catch (const std::exception& exception) {
    const std::lock_guard lock(mutex_);
    failure_ = as_error(exception);
    changed_.notify_all();
  }
}

std::optional<WriterThread::Job> WriterThread::take() {
  std::unique_lock lock(mutex_);
  busy_ = false;
  changed_.notify_all();
  changed_.wait_for(lock, max_idle_time, [&] { return stopping_ || !jobs_.empty(); });
  if (stopping_) return std::nullopt;
  busy_ = true;
  if (jobs_.empty()) return Job();
  Job job = std::move(jobs_.front());
  jobs_.pop_front();
  queued_bytes_ -= job.batch.bytes();
  changed_.notify_all();
  return job;
}

void WriterThread::write(StagedTable& table, const RowBatch& batch) {
  if (open_ != &table || open_bytes_ > max_open_bytes) close();
  if (table.rejection) return;
  attempt(table, [&] {
    if (!table.created) writer_->create(table.table);
    table.created = true;
    if (open_ == nullptr) writer_->start(table.table);
    open_ = &table;
    open_bytes_ += batch.bytes();
    writer_->write(batch);
  });
}

void WriterThread::close() {
  open_bytes_ = 0;
  if (open_ != nullptr) attempt(*open_, [&] { writer_->finish(); });
  open_ = nullptr;
}

void WriterThread::attempt(StagedTable& table, const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    writer_->abort();
    open_ = nullptr;
    table.rejection = error.within("staging in '" + table.table.name.label() + "'");
    if (!tolerant_ || error.kind() != ErrorKind::data) throw Error(*table.rejection);
  }
}

}  // namespace culvert
