#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "connectors/shared/normalize/cell.hpp"
#include "connectors/shared/normalize/hash_text.hpp"
#include "support/byte_buffer.hpp"

namespace culvert {

/// Rows of one table, in one allocation. Each cell is a byte that says what it holds, and then its
/// value. Text has its length first.
class RowBatch {
  enum Tag : char { null, boolean, integer, real, moment, text };  // In the order of Cell.

 public:
  class Reader {
   public:
    explicit Reader(const RowBatch& batch) : next_(batch.bytes_.view().data()) {}

    /// The cells of each row in turn. The caller knows how many there are.
    Cell next() {
      switch (*next_++) {
        case null: return {};
        case boolean: return take<bool>();
        case integer: return take<std::int64_t>();
        case real: return take<double>();
        case moment: return take<Moment>();
        default: break;
      }
      const auto size = take<std::uint32_t>();
      return std::string_view(std::exchange(next_, next_ + size), size);
    }

   private:
    template <typename Value>
    Value take() {
      Value value;
      std::memcpy(&value, std::exchange(next_, next_ + sizeof value), sizeof value);
      return value;
    }

    const char* next_;
  };

  [[gnu::always_inline]] void add(const Cell& cell) {
    switch (cell.index()) {
      case null: return add_null();
      case boolean: return put(boolean, std::get<bool>(cell));
      case integer: return put(integer, std::get<std::int64_t>(cell));
      case real: return put(real, std::get<double>(cell));
      case moment: return put(moment, std::get<Moment>(cell));
      default: return add_text(std::get<std::string_view>(cell));
    }
  }

  void add_text(std::string_view value) { bytes::copy(add_text_of_size(value.size()), value); }
  /// For the caller to fill.
  char* add_text_of_size(std::size_t size) {
    char* const out = bytes_.extend(1 + sizeof(std::uint32_t) + size);
    *out = text;
    bytes::store(out + 1, static_cast<std::uint32_t>(size));
    return out + 1 + sizeof(std::uint32_t);
  }
  /// A hash, which must be filled in before the batch is moved or read.
  Blank add_blank() {
    add_text_of_size(sizeof(HexDigest));
    return {&bytes_, bytes_.size() - sizeof(HexDigest)};
  }

  void add_null() { bytes_.append(null); }
  void end_row() { ++rows_; }

  void reserve(std::size_t bytes) { bytes_.reserve(bytes); }
  void append(RowBatch more) {
    rows_ += more.rows_;
    // A batch that is mostly spare room would take memory that no budget counts.
    if (bytes_.size() == 0 && more.bytes() > more.bytes_.capacity() / 4) {
      bytes_ = std::move(more.bytes_);
    } else if (more.rows_ > 0) {
      bytes_.append(more.bytes_.view());
    }
  }

  /// For a batch that waits in a file: its bytes, and room to read those of some rows back into.
  std::string_view view() const { return bytes_.view(); }
  char* add_rows(std::size_t rows, std::size_t bytes) {
    rows_ += rows;
    return bytes_.extend(bytes);
  }

  std::size_t rows() const { return rows_; }
  std::size_t bytes() const { return bytes_.size(); }

 private:
  template <typename Value>
  void put(Tag tag, const Value& value) {
    char* out = bytes_.extend(1 + sizeof value);
    *out = tag;
    std::memcpy(out + 1, &value, sizeof value);
  }

  ByteBuffer bytes_;
  std::size_t rows_ = 0;
};

}  // namespace culvert
