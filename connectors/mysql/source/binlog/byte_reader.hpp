#pragma once

#include <cstdint>
#include <string_view>

#include "protocol/error.hpp"

namespace culvert::mysql_source::binlog {

inline Error damage_error(std::string_view what) {
  return {ErrorKind::protocol,
          "the binary log is damaged, or of a kind that Culvert does not know: {}", what};
}

/// Takes bytes from the front of a text. It throws damage_error() if there are too few.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) throw damage_error("an event ends too soon");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::uint8_t byte() { return static_cast<std::uint8_t>(take(1)[0]); }

  /// With the lowest byte first.
  std::uint64_t little(std::size_t size) {
    const std::string_view bytes = take(size);
    std::uint64_t value = 0;
    while (size-- > 0) value = value << 8 | static_cast<std::uint8_t>(bytes[size]);
    return value;
  }

  std::uint64_t big(std::size_t size) {
    std::uint64_t value = 0;
    for (const char c : take(size)) value = value << 8 | static_cast<std::uint8_t>(c);
    return value;
  }

  /// With the lowest byte first, and a sign. `size` is from 1 to 8.
  std::int64_t signed_little(std::size_t size) {
    const std::size_t unused_bits = 64 - 8 * size;
    return static_cast<std::int64_t>(little(size) << unused_bits) >> unused_bits;
  }

  /// A number whose first byte says how long it is.
  std::uint64_t packed() {
    const std::uint8_t first = byte();
    return first < 252 ? first : little(first == 252 ? 2 : first == 253 ? 3 : 8);
  }

 private:
  std::string_view rest_;
};

}  // namespace culvert::mysql_source::binlog
