#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

#include "protocol/bytes.hpp"

namespace culvert {

/// Growing bytes for loops that run once per value, where std::string's appends are calls.
class ByteBuffer {
 public:
  ByteBuffer() = default;
  ByteBuffer(ByteBuffer&& other) noexcept { *this = std::move(other); }
  ByteBuffer& operator=(ByteBuffer&& other) noexcept {
    data_ = std::move(other.data_);
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, 0);
    return *this;
  }

  /// Adds `count` bytes for the caller to fill.
  char* extend(std::size_t count) {
    if (size_ + count >= capacity_) grow(count);
    return data_.get() + std::exchange(size_, size_ + count);
  }
  void append(std::string_view text) { bytes::copy(extend(text.size()), text); }
  void append(char byte) { *extend(1) = byte; }
  /// Keeps the first `size` bytes.
  void truncate(std::size_t size) { size_ = size; }

  void reserve(std::size_t capacity) {
    if (capacity <= capacity_) return;
    auto larger = std::make_unique_for_overwrite<char[]>(capacity);
    view().copy(larger.get(), size_);
    data_ = std::move(larger);
    capacity_ = capacity;
  }

  char* data() { return data_.get(); }
  std::size_t size() const { return size_; }
  std::size_t capacity() const { return capacity_; }
  std::string_view view() const { return {data_.get(), size_}; }

 private:
  [[gnu::noinline]] void grow(std::size_t count) {
    reserve(std::max(size_ + count + slack, capacity_ * 2));
  }

  /// So that the small values after a huge one do not double the buffer.
  static constexpr std::size_t slack = 512;

  std::unique_ptr<char[]> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace culvert
