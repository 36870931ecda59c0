#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "connectors/lake/destination/target.hpp"
#include "connectors/sdk/emitter.hpp"
#include "connectors/shared/load/load_plan.hpp"
#include "connectors/shared/normalize/row_batch.hpp"
#include "protocol/envelope.hpp"

namespace culvert::lake {

/// Writes one file.
class PartWriter {
 public:
  struct Output {
    std::shared_ptr<Upload> upload;
    std::string path;          ///< For messages.
    std::int64_t group_bytes;  ///< How much of the rows it may hold back.
  };

  virtual ~PartWriter() = default;
  virtual void write(const RowBatch& rows) = 0;
  /// The file would be no larger if it were closed now.
  virtual std::int64_t size_bound() const = 0;
  /// It leaves the upload unfinished.
  virtual void close() = 0;
};

/// How one stream's records become files. They wait as batches in between.
class RowFormat {
 public:
  virtual ~RowFormat() = default;

  virtual void encode(const RecordView& record, RowBatch& out) = 0;
  /// Any thread may call it. The format must outlive the result.
  virtual std::unique_ptr<PartWriter> start_part(const PartWriter::Output& out) const = 0;
  /// Warns of the values that have been changed since the last call, and returns their number.
  virtual std::int64_t report_changes(Emitter& out) = 0;
};

// The arguments must outlive the result. Parquet leaves the fields of `partition_by` to the
// folders.
std::unique_ptr<RowFormat> make_parquet_format(const LoadPlan& plan, const Target& target);
std::unique_ptr<RowFormat> make_text_format(const LoadPlan& plan, const Target& target);

}  // namespace culvert::lake
