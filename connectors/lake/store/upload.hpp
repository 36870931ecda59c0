#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include <cstdint>

namespace culvert::lake {

/// A file that appears whole at finish(), or never. Close() does nothing, because writers call it.
class Upload : public arrow::io::OutputStream {
 public:
  virtual void finish() = 0;

  arrow::Status Close() final { return arrow::Status::OK(); }
  bool closed() const final { return false; }
  arrow::Result<std::int64_t> Tell() const final { return size_; }
  std::int64_t size() const { return size_; }

 protected:
  std::int64_t size_ = 0;
};

}  // namespace culvert::lake
