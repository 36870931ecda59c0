#include "connectors/shared/load/writer_thread.hpp"

#include <chrono>

namespace culvert {
namespace {

/// A transaction left open while a slow source thinks would hold back the server's vacuum.
constexpr std::chrono::seconds max_idle_time{2};

}  // namespace

WriterThread::WriterThread(std::unique_ptr<BulkWriter> writer, bool tolerant)
    : writer_(std::move(writer)),
      appetite_(writer_->appetite()),
      tolerant_(tolerant),
      thread_([this] { run(); }) {}

WriterThread::~WriterThread() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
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
  changed_.wait(lock, [&] { return failure_ || queued_bytes_ < appetite_.queue_bytes; });
  if (failure_) throw Error(*failure_);
  queued_bytes_ += job.batch.bytes();
  jobs_.push_back(std::move(job));
  changed_.notify_all();
}

void WriterThread::run() {
  try {
    while (std::optional<Job> job = take()) {
      if (job->table != nullptr && !job->table->rejection) load(*job->table, std::move(job->batch));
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
  changed_.wait(lock, [&] { return stopping_ || !jobs_.empty(); });
  if (stopping_) return std::nullopt;
  busy_ = true;
  return pop();
}

std::optional<RowBatch> WriterThread::take_more(const StagedTable& table) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, max_idle_time, [&] { return stopping_ || !jobs_.empty(); });
  if (stopping_) throw Error(ErrorKind::system, "the run was abandoned");
  if (jobs_.empty() || jobs_.front().table != &table) return std::nullopt;
  return pop().batch;
}

WriterThread::Job WriterThread::pop() {
  Job job = std::move(jobs_.front());
  jobs_.pop_front();
  queued_bytes_ -= job.batch.bytes();
  changed_.notify_all();
  return job;
}

void WriterThread::load(StagedTable& table, RowBatch first) {
  std::optional<RowBatch> batch = std::move(first);
  std::size_t loaded_bytes = 0;
  const NextBatch next = [&]() -> const RowBatch* {
    if (batch && loaded_bytes > 0) {
      batch.reset();
      if (loaded_bytes <= appetite_.load_bytes) batch = take_more(table);
    }
    if (!batch) return nullptr;
    loaded_bytes += batch->bytes();
    return &*batch;
  };
  try {
    if (!table.created) writer_->create(table.table);
    table.created = true;
    writer_->load(table.table, next);
  } catch (const Error& error) {
    table.rejection = error.within("staging in '" + table.table.name.label() + "'");
    if (!tolerant_ || error.kind() != ErrorKind::data) throw Error(*table.rejection);
  }
}

}  // namespace culvert
