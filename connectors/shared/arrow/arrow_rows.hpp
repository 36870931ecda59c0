// Rows in Arrow's C data interface, which every Arrow library and ADBC driver takes without a copy.

#pragma once

// Both have the interface's structs, and a build may have either.
#if __has_include(<arrow-adbc/adbc.h>)
#include <arrow-adbc/adbc.h>
#else
#include <arrow/c/abi.h>
#endif

#include <exception>
#include <optional>
#include <vector>

#include "connectors/shared/load/bulk_writer.hpp"
#include "support/sql.hpp"

namespace culvert::arrow_c {

/// Owns an ArrowSchema, ArrowArray or ArrowArrayStream, until a consumer takes it.
template <typename Struct>
struct Owned {
  Struct value{};

  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (value.release != nullptr) value.release(&value);
  }
};

/// Shows batches as a stream of Arrow's record batches. Numbers must be floats or decimals of at
/// most 38 digits. Uuids, JSON and times with a zone are text, and infinite dates and timestamps
/// are the greatest integer and its negative.
class BatchStream {
 public:
  /// Both arguments must outlive the stream, and the stream its consumer.
  BatchStream(const std::vector<Column>& columns, const NextBatch& next);
  BatchStream(const BatchStream&) = delete;
  BatchStream& operator=(const BatchStream&) = delete;

  ArrowArrayStream* get() { return &stream_; }
  /// Throws what `next` has thrown, if anything. The consumer saw only an error code.
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  /// Leaves `out` empty at the end.
  void export_next(ArrowArray& out);

  const std::vector<Column>& columns_;
  const NextBatch& next_;
  std::optional<RowBatch::Reader> cells_;
  std::size_t unread_rows_ = 0;
  std::exception_ptr failure_;
  ArrowArrayStream stream_{};
};

/// Reads a result whose columns are text or integers.
void read_rows(ArrowArrayStream& stream, const RowVisitor& visit);

}  // namespace culvert::arrow_c
