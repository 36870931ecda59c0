#include "protocol/json_string.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <charconv>

#include <fmt/core.h>

#include "protocol/text.hpp"

namespace culvert {
namespace {

constexpr std::string_view short_escapes = "\"\\bfnrt/";
constexpr std::string_view short_escape_values = "\"\\\b\f\n\r\t/";

/// Appends the special character that starts `text`, and returns its size.
std::size_t append_special(std::string& out, std::string_view text) {
  if (const std::size_t index = short_escape_values.find(text[0]);
      index != std::string_view::npos) {
    out += '\\';
    out += short_escapes[index];
    return 1;
  }
  if (const std::size_t size = utf8_character_size(text); size > 1) {
    out += text.substr(0, size);
    return size;
  }
  const auto byte = static_cast<unsigned char>(text[0]);
  const bool surrogate =
      byte == 0xED && text.size() >= 3 && (text[1] & 0xE0) == 0xA0 && (text[2] & 0xC0) == 0x80;
  const unsigned unit = surrogate     ? decode_utf8(text.substr(0, 3))
                        : byte < 0x80 ? byte
                                      : 0xDC00U + byte;
  out += fmt::format("\\u{:04x}", unit);
  return surrogate ? 3 : 1;
}

#if defined(__x86_64__)
/// Passes over the plain bytes, except that it leaves the last 31 alone.
[[gnu::target("avx2")]] const char* skip_plain_with_avx2(const char* next, const char* end) {
  using Wide = signed char __attribute__((vector_size(32)));
  for (; end - next >= 32; next += 32) {
    Wide c;
    std::memcpy(&c, next, sizeof c);
    const auto special = reinterpret_cast<__m256i>((c < ' ') | (c == '"') | (c == '\\'));
    const auto mask = static_cast<unsigned>(_mm256_movemask_epi8(special));
    if (mask != 0) return next + std::countr_zero(mask);
  }
  return next;
}
#endif

}  // namespace

const char* find_distant_special_character(const char* next, const char* end,
                                           [[maybe_unused]] Vectors vectors) {
#if defined(__x86_64__)
  if (vectors == Vectors::avx2) next = skip_plain_with_avx2(next, end);
#endif
  return bytes::find(next, end, is_special_character);
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); next != end;) {
    const char* special = find_special_character(next, end);
    out.append(next, static_cast<std::size_t>(special - next));
    next = special == end ? end : special + append_special(out, {special, end});
  }
  out += '"';
}

int unicode_escape_value(std::string_view text) {
  if (text.size() < 6 || !text.starts_with("\\u")) return -1;
  unsigned unit = 0;
  const char* const end = text.data() + 6;
  return std::from_chars(text.data() + 2, end, unit, 16).ptr == end ? static_cast<int>(unit) : -1;
}

void append_unescaped(std::string& out, std::string_view escaped) {
  for (std::size_t at = 0; (at = escaped.find('\\')) != std::string_view::npos;) {
    out += escaped.substr(0, at);
    escaped.remove_prefix(at);
    int code_point = unicode_escape_value(escaped);
    if (code_point < 0) {
      out += short_escape_values[short_escapes.find(escaped[1])];
      escaped.remove_prefix(2);
      continue;
    }
    escaped.remove_prefix(6);
    if (const int low = unicode_escape_value(escaped);
        is_high_surrogate(code_point) && is_low_surrogate(low)) {
      code_point = 0x10000 + ((code_point - 0xD800) << 10) + (low - 0xDC00);
      escaped.remove_prefix(6);
    }
    append_utf8(out, static_cast<char32_t>(code_point));
  }
  out += escaped;
}

}  // namespace culvert
