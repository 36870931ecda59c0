#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "connectors/lake/destination/row_format.hpp"
#include "support/files.hpp"

namespace culvert::lake {

/// Turns rows into part files in bounded memory, however many partitions they are spread over. A
/// busy partition's rows go straight into a part. The others wait, in TMPDIR if they are too many,
/// so that each partition gets few and large files.
class Spool {
 public:
  class Partition {
   public:
    /// `next_path` names each new file, in any thread. `format` must outlive it.
    Partition(RowFormat& format, std::function<std::string()> next_path)
        : format_(format), next_path_(std::move(next_path)) {}

   private:
    friend Spool;
    struct Spilled {
      std::int64_t offset;
      std::size_t bytes;
      std::size_t rows;
    };

    RowFormat& format_;
    std::function<std::string()> next_path_;
    // The rows that wait, in this order.
    std::vector<Spilled> spilled_;
    std::vector<RowBatch> full_;
    RowBatch last_;
    std::size_t waiting_bytes_ = 0;
    // Among all rows of the run.
    std::int64_t first_waiting_row_ = 0;
    std::int64_t latest_row_ = 0;

    std::shared_ptr<Upload> upload_;
    std::unique_ptr<PartWriter> part_;
  };

  Spool(const Store& store, std::int64_t file_size);

  /// A partition must stay where it is until it is finished, or the spool is gone.
  void add(Partition& partition, const RecordView& record);
  /// Writes all their rows, and completes their files. One without rows gets an empty file.
  void finish(const std::vector<Partition*>& partitions);

 private:
  bool may_write(Partition& partition);
  void start_writing(Partition& partition);
  void await_writing();
  void spill();
  void write_waiting(Partition& partition, const std::vector<Partition::Spilled>& spilled,
                     const std::vector<RowBatch>& held) const;
  void write(Partition& partition, const RowBatch& rows) const;
  static void close_part(Partition& partition);
  std::vector<RowBatch> take_held(Partition& partition);

  const Store& store_;
  std::int64_t file_size_;
  std::size_t batch_bytes_;
  std::int64_t rows_ = 0;
  std::size_t held_bytes_ = 0;
  std::set<Partition*> holders_;     ///< Those with rows in memory.
  std::vector<Partition*> writers_;  ///< Those whose rows go straight into a part.
  FileDescriptor file_;
  std::int64_t file_bytes_ = 0;
  std::future<void> writing_;  ///< Last, because its destructor waits for the thread.
};

}  // namespace culvert::lake
