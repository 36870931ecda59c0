#pragma once

// PostgreSQL's binary form of values, as each type's receive function reads it.
//
// The encoders take the text that the server itself writes, and any other spelling is Unusual. Such
// a value goes by text COPY, so an encoder need only be right about what it accepts.

#include <charconv>
#include <cstdint>
#include <string_view>

#include "connectors/shared/normalize/cell.hpp"
#include "support/byte_buffer.hpp"

namespace culvert::postgres::binary {

struct Unusual {};

inline void require(bool usual) {
  if (!usual) throw Unusual();
}

/// A value's text, read from the left.
class Literal {
 public:
  explicit Literal(std::string_view text) : rest_(text) {}

  bool ended() const { return rest_.empty(); }
  bool at(char c) const { return rest_.starts_with(c); }
  bool skip(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  void expect(std::string_view word) { require(skip(word)); }

  std::string_view take(std::size_t size) {
    require(size <= rest_.size());
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }
  /// Up to the first of `stops`, or to the end.
  std::string_view until(std::string_view stops) {
    return take(std::min(rest_.find_first_of(stops), rest_.size()));
  }
  std::string_view rest() { return take(rest_.size()); }

  template <typename Number>
  Number number(auto... base) {
    Number value{};
    const auto result = std::from_chars(rest_.begin(), rest_.end(), value, base...);
    require(result.ec == std::errc());
    rest_ = {result.ptr, rest_.end()};
    return value;
  }

 private:
  std::string_view rest_;
};

/// Appends a value, without its length. It must read all of the text.
using Encoder = void (*)(ByteBuffer& out, Literal& text);

struct Type {
  std::uint32_t oid = 0;
  Encoder encode = nullptr;
};

/// `name` is as format_type() spells it, without modifiers. Null for an array or an unknown type.
const Type* find_type(std::string_view name);

template <typename Integer>
[[gnu::always_inline]] inline void store_big_endian(char* to, Integer value) {
#pragma GCC unroll 8
  for (std::size_t i = 0; i < sizeof value; ++i) {
    to[i] = static_cast<char>(value >> (8 * (sizeof value - 1 - i)));
  }
}

template <typename Integer>
[[gnu::always_inline]] inline void put(ByteBuffer& out, Integer value) {
  store_big_endian(out.extend(sizeof value), value);
}

/// Appends 32 bits, and then calls `append`, whose result they become.
void put_counted(ByteBuffer& out, auto append) {
  const std::size_t start = out.size();
  out.extend(4);
  const auto count = static_cast<std::int32_t>(append());
  store_big_endian(out.data() + start, count);
}

/// Appends the length of what `append` appends, before it.
void put_sized(ByteBuffer& out, auto append) {
  put_counted(out, [&] {
    const std::size_t start = out.size();
    append();
    return out.size() - start;
  });
}

/// With its length.
inline void put_value(ByteBuffer& out, Encoder encode, std::string_view text) {
  Literal literal(text);
  put_sized(out, [&] { encode(out, literal); });
  require(literal.ended());
}

// What cells and texts share. None appends a length.
void put_date(ByteBuffer& out, const Moment& moment);
void put_timestamp(ByteBuffer& out, const Moment& moment);
/// A JSON number, "NaN", "Infinity" or "-Infinity".
void put_numeric(ByteBuffer& out, std::string_view text);
/// In lower case, with its four dashes.
void put_uuid(ByteBuffer& out, std::string_view text);

/// `json` is an array, or a string with the array's literal.
void put_array(ByteBuffer& out, const Type& element, std::string_view json);
void put_vector(ByteBuffer& out, Literal& text, const Type& element);
void put_range(ByteBuffer& out, Literal& text, Encoder bound);
void put_multirange(ByteBuffer& out, Literal& text, Encoder bound);

void encode_tsvector(ByteBuffer& out, Literal& text);
void encode_tsquery(ByteBuffer& out, Literal& text);

}  // namespace culvert::postgres::binary
