#include "connectors/lake/destination/spool.hpp"

#include <unistd.h>

#include <algorithm>

#include "connectors/lake/store/upload.hpp"
#include "support/parallel.hpp"

namespace culvert::lake {
namespace {

constexpr std::size_t max_held_bytes = std::size_t{24} << 20;
/// A partition with this many waiting is busy.
constexpr std::size_t busy_bytes = std::size_t{4} << 20;
/// Each holds a row group, and in a cloud a piece of its upload.
constexpr std::size_t max_open_parts = 2;
constexpr std::int64_t max_group_bytes = std::int64_t{32} << 20;

}  // namespace

Spool::Spool(const Store& store, std::int64_t file_size)
    : store_(store),
      file_size_(file_size),
      batch_bytes_(static_cast<std::size_t>(std::min<std::int64_t>(512 << 10, file_size / 8))) {}

void Spool::add(Partition& partition, const RecordView& record) {
  const std::size_t before = partition.last_.bytes();
  if (before == 0) holders_.insert(&partition);
  partition.latest_row_ = ++rows_;
  if (partition.waiting_bytes_ == 0) partition.first_waiting_row_ = rows_;
  partition.format_.encode(record, partition.last_);
  partition.waiting_bytes_ += partition.last_.bytes() - before;
  held_bytes_ += partition.last_.bytes() - before;

  if (partition.last_.bytes() >= batch_bytes_) {
    partition.full_.push_back(std::exchange(partition.last_, {}));
    if (may_write(partition)) start_writing(partition);
  }
  if (held_bytes_ > max_held_bytes) spill();
}

/// A busy partition takes the place of one that has had no row while it was waiting.
bool Spool::may_write(Partition& partition) {
  if (std::ranges::count(writers_, &partition) > 0) return true;
  if (partition.waiting_bytes_ < busy_bytes) return false;
  if (writers_.size() == max_open_parts) {
    Partition& idle = **std::ranges::min_element(writers_, {}, &Partition::latest_row_);
    if (idle.latest_row_ > partition.first_waiting_row_) return false;
    finish({&idle});
  }
  writers_.push_back(&partition);
  return true;
}

std::vector<RowBatch> Spool::take_held(Partition& partition) {
  std::vector<RowBatch> held = std::exchange(partition.full_, {});
  if (partition.last_.rows() > 0) held.push_back(std::exchange(partition.last_, {}));
  for (const RowBatch& rows : held) held_bytes_ -= rows.bytes();
  holders_.erase(&partition);
  return held;
}

void Spool::start_writing(Partition& partition) {
  await_writing();
  partition.waiting_bytes_ = 0;
  writing_ = std::async(std::launch::async,
                        [this, &partition, spilled = std::exchange(partition.spilled_, {}),
                         held = take_held(partition)] { write_waiting(partition, spilled, held); });
  partition.last_.reserve(batch_bytes_ + batch_bytes_ / 8);
}

void Spool::await_writing() {
  if (writing_.valid()) writing_.get();
}

void Spool::spill() {
  if (!file_) file_ = open_nameless_file();
  while (!holders_.empty()) {
    Partition& partition = **holders_.begin();
    for (const RowBatch& rows : take_held(partition)) {
      write_all(file_.get(), rows.view(), nameless_file_label);
      partition.spilled_.push_back({file_bytes_, rows.bytes(), rows.rows()});
      file_bytes_ += static_cast<std::int64_t>(rows.bytes());
    }
  }
}

void Spool::write_waiting(Partition& partition, const std::vector<Partition::Spilled>& spilled,
                          const std::vector<RowBatch>& held) const {
  RowBatch read;
  for (const auto& [offset, bytes, rows] : spilled) {
    if (read.bytes() + bytes > batch_bytes_ && read.rows() > 0)
      write(partition, std::exchange(read, {}));
    if (std::cmp_not_equal(::pread(file_.get(), read.add_rows(rows, bytes), bytes, offset), bytes))
      throw errno_error(fmt::format("cannot read {}", nameless_file_label));
  }
  if (read.rows() > 0) write(partition, read);
  for (const RowBatch& rows : held) write(partition, rows);
}

void Spool::write(Partition& partition, const RowBatch& rows) const {
  const auto bytes = static_cast<std::int64_t>(rows.bytes());
  if (partition.part_ && partition.part_->size_bound() > file_size_ - bytes) close_part(partition);
  if (!partition.part_) {
    const std::string path = partition.next_path_();
    partition.upload_ = store_.create(path);
    partition.part_ = partition.format_.start_part(
        {partition.upload_, path, std::min(max_group_bytes, file_size_ / 4)});
  }
  if (rows.rows() > 0) partition.part_->write(rows);
}

void Spool::close_part(Partition& partition) {
  std::exchange(partition.part_, nullptr)->close();
  std::exchange(partition.upload_, nullptr)->finish();
}

void Spool::finish(const std::vector<Partition*>& partitions) {
  await_writing();
  std::vector<std::vector<RowBatch>> held;
  for (Partition* partition : partitions) {
    held.push_back(take_held(*partition));
    partition->waiting_bytes_ = 0;
    std::erase(writers_, partition);
  }
  run_in_parallel(partitions.size(), max_open_parts, [&](std::size_t i, std::size_t /*thread*/) {
    Partition& partition = *partitions[i];
    if (partition.latest_row_ == 0) write(partition, {});
    write_waiting(partition, std::exchange(partition.spilled_, {}), std::exchange(held[i], {}));
    if (partition.part_) close_part(partition);
  });
}

}  // namespace culvert::lake
