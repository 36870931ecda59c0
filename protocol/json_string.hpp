#pragma once

#include <bit>
#include <string>
#include <string_view>

#include "protocol/bytes.hpp"
#include "protocol/processor.hpp"

namespace culvert {

/// A test for bytes.hpp. The comparison is signed, so bytes from 0x80 up are below a space too.
inline constexpr auto is_special_character = [](auto c) {
  return (c < ' ') | (c == '"') | (c == '\\');
};

/// What find_special_character() does once a text has turned out to be long.
const char* find_distant_special_character(const char* next, const char* end, Vectors vectors);

/// The first quote, backslash, control character or byte outside ASCII; otherwise `end`.
[[gnu::always_inline]] inline const char* find_special_character(const char* next,
                                                                 const char* end) {
  constexpr std::ptrdiff_t near = 32;
  if (end - next < near) return bytes::find(next, end, is_special_character);
  const auto mask_at = [&](int offset) {
    return bytes::mask_of(is_special_character(bytes::load<bytes::Block>(next + offset))) << offset;
  };
  const unsigned mask = mask_at(0) | mask_at(16);
  if (mask != 0) return next + std::countr_zero(mask);
  return find_distant_special_character(next + near, end, best_vectors());
}

/// Appends `text` as a JSON string, quotes included. The result is always valid UTF-8: a lone
/// surrogate is escaped, and any other stray byte B is written as the lone surrogate U+DC00+B, so
/// that a destination sees the damage and records it.
void append_json_string(std::string& out, std::string_view text);

/// Appends the value of a valid JSON string, given without its quotes. A lone surrogate gets the
/// three bytes that UTF-8 would give it.
void append_unescaped(std::string& out, std::string_view escaped);

/// The UTF-16 unit of the "\uXXXX" that starts `text`, or -1.
int unicode_escape_value(std::string_view text);

constexpr bool is_high_surrogate(int unit) { return unit >= 0xD800 && unit < 0xDC00; }
constexpr bool is_low_surrogate(int unit) { return unit >= 0xDC00 && unit < 0xE000; }

}  // namespace culvert
