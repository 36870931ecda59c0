#include "connectors/mysql/source/binlog/binary_json.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "connectors/mysql/source/binlog/byte_reader.hpp"
#include "connectors/mysql/source/binlog/packed_values.hpp"
#include "connectors/mysql/source/binlog/wire_type.hpp"
#include "protocol/decimal.hpp"
#include "support/digest.hpp"

namespace culvert::mysql_source::binlog {
namespace {

enum class Tag : std::uint8_t {
  small_object,
  large_object,
  small_array,
  large_array,
  literal,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  double_,
  string,
  opaque = 15,
};

void append_string(std::string& out, std::string_view text) {
  constexpr std::string_view special = "\"\\\b\f\n\r\t";
  out += '"';
  for (const char c : text) {
    if (const std::size_t index = special.find(c); index != std::string_view::npos) {
      (out += '\\') += "\"\\bfnrt"[index];
    } else if (c >= '\0' && c < ' ') {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      out += c;
    }
  }
  out += '"';
}

/// It has an exponent only where it would otherwise need many zeros, and never looks like an
/// integer.
void append_double(std::string& out, double value) {
  if (!std::isfinite(value)) throw damage_error("JSON has a number that is not finite");
  std::array<char, 32> buffer{};
  const std::string_view text(
      buffer.data(),
      std::to_chars(buffer.begin(), buffer.end(), value, std::chars_format::scientific).ptr);
  const NumberParts parts = split_number(text);
  constexpr std::int64_t max_zeros = 15;
  const bool has_fraction = std::ssize(parts.fraction) > parts.exponent;
  if (parts.exponent < -max_zeros || (parts.exponent >= max_zeros && !has_fraction)) {
    out += fmt::format("{}e{}", text.substr(0, text.find('e')), parts.exponent);
    return;
  }
  if (parts.negative && value == 0) out += '-';
  append_plain_decimal(out, text);
  if (!has_fraction) out += ".0";
}

/// Seven bits in each byte, the lowest first.
std::string_view take_sized(ByteReader& reader) {
  std::uint64_t size = 0;
  for (int shift = 0; shift < 35; shift += 7) {
    const std::uint8_t byte = reader.byte();
    size |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) break;
  }
  return reader.take(size);
}

void append_moment(std::string& out, WireType type, std::uint64_t packed) {
  const bool negative = packed >> 63 != 0;
  if (negative) packed = 0 - packed;
  const std::size_t start = (out += '"').size();
  if (type == WireType::old_time) {
    append_duration(out, negative, packed >> 24, packed & 0xFFFFFF);
  } else {
    append_datetime(out, packed >> 24, packed & 0xFFFFFF);
  }
  if (type == WireType::date) out.resize(out.find(' ', start));
  out += '"';
}

/// A value of an SQL type that JSON lacks.
void append_opaque(std::string& out, ByteReader& reader) {
  const auto type = static_cast<WireType>(reader.byte());
  ByteReader value(take_sized(reader));
  switch (type) {
    case WireType::decimal: {
      const unsigned precision = value.byte();
      const unsigned scale = value.byte();
      return append_decimal(out, value.rest(), precision, scale);
    }
    case WireType::date:
    case WireType::old_time:
    case WireType::old_datetime:
    case WireType::old_timestamp: return append_moment(out, type, value.little(8));
    case WireType::var_string: return append_string(out, value.rest());
    default: break;
  }
  constexpr std::size_t line_bytes = 57;
  out += fmt::format("\"base64:type{}:", static_cast<int>(type));
  while (!value.empty()) {
    append_base64(out, value.take(std::min(line_bytes, value.rest().size())));
    if (!value.empty()) out += "\\n";
  }
  out += '"';
}

class DocumentWriter {
 public:
  /// Entries point at their values, so a damaged document could use one again and again.
  DocumentWriter(std::string& out, std::size_t document_bytes)
      : out_(out), max_size_(out.size() + 16 * document_bytes + 1024) {}

  void append(Tag tag, ByteReader value, int depth) {
    constexpr int max_depth = 150;  // The server stops at 100.
    if (depth > max_depth || out_.size() > max_size_) throw damage_error("JSON contains itself");
    switch (tag) {
      case Tag::small_object: return append_container(value.rest(), 2, true, depth);
      case Tag::large_object: return append_container(value.rest(), 4, true, depth);
      case Tag::small_array: return append_container(value.rest(), 2, false, depth);
      case Tag::large_array: return append_container(value.rest(), 4, false, depth);
      case Tag::literal: {
        const std::uint8_t literal = value.byte();
        out_ += literal == 0 ? "null" : literal == 1 ? "true" : "false";
        return;
      }
      case Tag::int16: return append_integer(value.signed_little(2));
      case Tag::uint16: return append_integer(value.little(2));
      case Tag::int32: return append_integer(value.signed_little(4));
      case Tag::uint32: return append_integer(value.little(4));
      case Tag::int64: return append_integer(value.signed_little(8));
      case Tag::uint64: return append_integer(value.little(8));
      case Tag::double_: return append_double(out_, std::bit_cast<double>(value.little(8)));
      case Tag::string: return append_string(out_, take_sized(value));
      case Tag::opaque: return append_opaque(out_, value);
    }
    throw damage_error("JSON has a value of an unknown type");
  }

 private:
  void append_integer(auto value) { out_ += std::to_string(value); }

  /// A count and a size, an entry for each key, one for each value, and what those point at.
  /// `width` is the size of a count or an offset.
  void append_container(std::string_view bytes, std::size_t width, bool is_object, int depth) {
    const auto at = [&](std::uint64_t offset) {
      ByteReader reader(bytes);
      reader.take(offset);
      return reader;
    };
    ByteReader entries(bytes);
    const std::uint64_t count = entries.little(width);
    entries.take(width);
    ByteReader keys(entries.take(is_object ? count * (width + 2) : 0));
    out_ += is_object ? '{' : '[';
    for (std::uint64_t i = 0; i < count; ++i) {
      if (i > 0) out_ += ", ";
      if (is_object) {
        ByteReader key = at(keys.little(width));
        append_string(out_, key.take(keys.little(2)));
        out_ += ": ";
      }
      const auto tag = static_cast<Tag>(entries.byte());
      ByteReader entry(entries.take(width));
      const bool is_inline = tag >= Tag::literal && tag <= (width == 2 ? Tag::uint16 : Tag::uint32);
      append(tag, is_inline ? entry : at(entry.little(width)), depth + 1);
    }
    out_ += is_object ? '}' : ']';
  }

  std::string& out_;
  std::size_t max_size_;
};

}  // namespace

void append_binary_json(std::string& out, std::string_view bytes) {
  // That is what a NOT NULL column holds if it was given no value.
  if (bytes.empty()) {
    out += "null";
    return;
  }
  ByteReader reader(bytes);
  const auto tag = static_cast<Tag>(reader.byte());
  DocumentWriter(out, bytes.size()).append(tag, reader, 0);
}

}  // namespace culvert::mysql_source::binlog
