#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "support/byte_buffer.hpp"

namespace culvert {

/// A value as text, in the spelling that cast.hpp describes, or NULL.
using Cell = std::optional<std::string_view>;

/// Rows of one table, in one allocation: each cell is its length, then its bytes.
class RowBatch {
 public:
  class Reader {
   public:
    explicit Reader(const RowBatch& batch) : next_(batch.bytes_.view().data()) {}

    /// The cells of each row in turn. The caller knows how many there are.
    Cell next() {
      std::uint32_t size = 0;
      std::memcpy(&size, next_, sizeof size);
      next_ += sizeof size;
      if (size == null_size) return std::nullopt;
      return std::string_view(std::exchange(next_, next_ + size), size);
    }

   private:
    const char* next_;
  };

  void add(std::string_view text) {
    const auto size = static_cast<std::uint32_t>(text.size());
    char* out = bytes_.extend(sizeof size + size);
    std::memcpy(out, &size, sizeof size);
    text.copy(out + sizeof size, size);
  }
  void add_null() { std::memcpy(bytes_.extend(sizeof null_size), &null_size, sizeof null_size); }
  void end_row() { ++rows_; }

  std::size_t rows() const { return rows_; }
  std::size_t bytes() const { return bytes_.size(); }

 private:
  static constexpr std::uint32_t null_size = UINT32_MAX;

  ByteBuffer bytes_;
  std::size_t rows_ = 0;
};

}  // namespace culvert
