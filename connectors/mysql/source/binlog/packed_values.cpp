#include "connectors/mysql/source/binlog/packed_values.hpp"

#include <algorithm>
#include <array>

#include <fmt/compile.h>

#include "connectors/mysql/source/binlog/byte_reader.hpp"

namespace culvert::mysql_source::binlog {
namespace {

// Digits come in groups of nine, with a shorter group at each end.
constexpr unsigned group_digits = 9;
constexpr std::array<std::size_t, 10> group_bytes{0, 1, 1, 2, 2, 3, 3, 4, 4, 4};

std::size_t bytes_for(unsigned digits) {
  return digits / group_digits * group_bytes.back() + group_bytes[digits % group_digits];
}

}  // namespace

std::size_t decimal_bytes(unsigned precision, unsigned scale) {
  if (precision == 0 || scale > precision) throw damage_error("a decimal has no such size");
  return bytes_for(precision - scale) + bytes_for(scale);
}

void append_decimal(std::string& out, std::string_view bytes, unsigned precision, unsigned scale) {
  // So that the bytes sort as the numbers do, the first bit is flipped, and all of a negative one.
  std::string plain(ByteReader(bytes).take(decimal_bytes(precision, scale)));
  const bool negative = (plain[0] & 0x80) == 0;
  plain[0] = static_cast<char>(plain[0] ^ 0x80);
  for (char& c : plain) c = static_cast<char>(negative ? ~c : c);

  ByteReader groups(plain);
  const auto append_group = [&](unsigned digits) {
    if (digits > 0)
      fmt::format_to(std::back_inserter(out), FMT_COMPILE("{:0{}}"),
                     groups.big(group_bytes[digits]), digits);
  };
  const unsigned whole = precision - scale;
  if (negative) out += '-';
  const std::size_t start = out.size();
  out += '0';
  append_group(whole % group_digits);
  for (unsigned i = 0; i < whole / group_digits; ++i) append_group(group_digits);
  out.erase(start, std::min(out.find_first_not_of('0', start), out.size() - 1) - start);
  if (scale > 0) out += '.';
  for (unsigned i = 0; i < scale / group_digits; ++i) append_group(group_digits);
  append_group(scale % group_digits);
}

void append_datetime(std::string& out, std::uint64_t fields, std::uint64_t micros) {
  constexpr std::uint64_t months_with_zero = 13;
  const std::uint64_t months = fields >> 22;
  fmt::format_to(std::back_inserter(out), FMT_COMPILE("{:04}-{:02}-{:02} "),
                 months / months_with_zero, months % months_with_zero, fields >> 17 & 0x1F);
  append_duration(out, false, fields & 0x1FFFF, micros);
}

void append_duration(std::string& out, bool negative, std::uint64_t fields, std::uint64_t micros) {
  fmt::format_to(std::back_inserter(out), FMT_COMPILE("{}{:02}:{:02}:{:02}.{:06}"),
                 negative ? "-" : "", fields >> 12 & 0x3FF, fields >> 6 & 0x3F, fields & 0x3F,
                 micros);
}

}  // namespace culvert::mysql_source::binlog
