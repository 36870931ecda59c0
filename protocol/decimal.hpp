#pragma once

// Numbers as text. Nothing here passes through a double.

#include <charconv>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace culvert {

/// The range of PostgreSQL's numeric. It also bounds what "1e999999999" could expand to.
inline constexpr std::int64_t max_integer_digits = 131072;
inline constexpr std::int64_t max_fraction_digits = 16383;

struct NumberParts {
  std::size_t size = 0;  ///< Bytes of the number; 0 if there is none.
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  std::int64_t exponent = 0;

  bool in_range() const {
    return std::ssize(whole) + exponent <= max_integer_digits &&
           std::ssize(fraction) - exponent <= max_fraction_digits;
  }
};

/// Splits the JSON number that starts `text`.
NumberParts split_number(std::string_view text);

/// Whether all of `text` is a JSON number: no "+", no leading zeros, no bare point.
inline bool is_json_number(std::string_view text) {
  return !text.empty() && split_number(text).size == text.size();
}

/// Appends a JSON number with no exponent, trailing zeros or negative zero. Returns false, and
/// appends nothing, if `text` is no JSON number or is out of range.
bool append_plain_decimal(std::string& out, std::string_view text);

/// Orders two results of append_plain_decimal.
std::strong_ordering compare_plain_decimals(std::string_view left, std::string_view right);

/// All of `text` as an optional minus and digits, if that fits.
inline std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

}  // namespace culvert
