#pragma once

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include <bit>
#include <string>
#include <string_view>

namespace culvert {

/// The first quote, backslash, control character or byte outside ASCII; otherwise `end`.
inline const char* find_special_character(const char* next, const char* end) {
#if defined(__SSE2__)
  for (; end - next >= 16; next += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(next));
    // The comparison is signed, so bytes from 0x80 up are below a space too.
    const __m128i special = _mm_or_si128(_mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')),
                                         _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                                      _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'))));
    const auto mask = static_cast<unsigned>(_mm_movemask_epi8(special));
    if (mask != 0) return next + std::countr_zero(mask);
  }
#endif
  while (next != end && static_cast<signed char>(*next) >= ' ' && *next != '"' && *next != '\\') {
    ++next;
  }
  return next;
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
