#include "protocol/text.hpp"

#include <algorithm>
#include <clocale>
#include <cwctype>
#include <numeric>
#include <set>

#include "protocol/error.hpp"

namespace culvert {
namespace {

bool is_continuation(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }

bool starts_with_surrogate(std::string_view text) {
  return text.size() >= 3 && text[0] == '\xED' && is_continuation(text[1]) &&
         is_continuation(text[2]);
}

}  // namespace

std::size_t utf8_character_size(std::string_view text) {
  if (text.empty()) return 0;
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const std::size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (text.size() < size) return 0;
  for (std::size_t i = 1; i < size; ++i) {
    if (!is_continuation(text[i])) return 0;
  }
  const auto second = static_cast<unsigned char>(text[1]);
  const bool overlong = (lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90);
  const bool surrogate = lead == 0xED && second >= 0xA0;
  const bool too_high = lead == 0xF4 && second >= 0x90;
  return overlong || surrogate || too_high ? 0 : size;
}

char32_t decode_utf8(std::string_view character) {
  const auto lead = static_cast<unsigned char>(character[0]);
  if (character.size() == 1) return lead;
  char32_t code_point = lead & (0x7FU >> character.size());
  for (const char c : character.substr(1)) code_point = code_point << 6 | (c & 0x3F);
  return code_point;
}

void append_utf8(std::string& out, char32_t code_point) {
  if (code_point < 0x80) {
    out += static_cast<char>(code_point);
    return;
  }
  int following = code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  out += static_cast<char>(0xFF80U >> following | code_point >> (6 * following));
  while (following-- > 0) out += static_cast<char>(0x80 | (code_point >> (6 * following) & 0x3F));
}

bool is_valid_utf8(std::string_view text) {
  while (!text.empty()) {
    const std::size_t size = utf8_character_size(text);
    if (size == 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

bool append_storable_text(std::string& out, std::string_view text) {
  bool replaced = false;
  while (!text.empty()) {
    std::size_t size = text[0] == '\0' ? 0 : utf8_character_size(text);
    if (size > 0) {
      out += text.substr(0, size);
    } else {
      out += replacement_character;
      size = starts_with_surrogate(text) ? 3 : 1;
      replaced = true;
    }
    text.remove_prefix(size);
  }
  return replaced;
}

std::string_view utf8_prefix(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && is_continuation(text[max_bytes])) --max_bytes;
  return text.substr(0, max_bytes);
}

std::string abbreviated(std::string_view text, std::size_t max_bytes) {
  return std::string(utf8_prefix(text, max_bytes)) + (text.size() > max_bytes ? "..." : "");
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  const std::size_t first = text.find_first_not_of(spaces);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(spaces) - first + 1);
}

std::string ascii_lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

locale_t unicode_locale() {
  static auto* const unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (unicode != nullptr) return unicode;
  throw Error(ErrorKind::configuration,
              "names beyond ASCII need the locale C.UTF-8, which this system lacks. Install it");
}

std::string fold_case(std::string_view text) {
  std::string folded;
  while (!text.empty()) {
    const std::size_t size = std::max<std::size_t>(utf8_character_size(text), 1);
    if (size > 1) {
      append_utf8(folded, towlower_l(decode_utf8(text.substr(0, size)), unicode_locale()));
    } else {
      folded += text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  return ascii_lower(folded);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) {
    if (c == separator) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (const std::string& part : parts) {
    if (&part != &parts.front()) result += separator;
    result += part;
  }
  return result;
}

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t max_named = 10;
  std::vector<std::string> named;
  for (std::size_t i = 0; i < std::min(names.size(), max_named); ++i) {
    named.push_back(abbreviated(names[i]));
  }
  const std::size_t more = names.size() - named.size();
  return join(named, ", ") + (more > 0 ? " and " + std::to_string(more) + " more" : "");
}

std::string one_of(std::vector<std::string> choices) {
  if (choices.size() < 2) return join(choices, "");
  const std::string last = std::move(choices.back());
  choices.pop_back();
  return join(choices, ", ") + " or " + last;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

void append_hex(std::string& out, std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  out.resize(out.size() + 2 * bytes.size());
  char* next = out.data() + out.size() - 2 * bytes.size();
  for (const char byte : bytes) {
    *next++ = digits[static_cast<unsigned char>(byte) >> 4];
    *next++ = digits[byte & 0xF];
  }
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t substitution = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({substitution, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates) {
  constexpr std::size_t max_listed = 16;
  const auto distance = [&](const std::string& candidate) {
    return edit_distance(ascii_lower(word), ascii_lower(candidate));
  };
  const auto nearest = std::ranges::min_element(candidates, {}, distance);
  if (nearest == candidates.end()) return "";
  // A wild guess misleads: it would offer --yes for --name.
  if (distance(*nearest) <= std::max<std::size_t>(2, word.size() / 3)) {
    return " Did you mean '" + *nearest + "'?";
  }
  const std::set<std::string> distinct(candidates.begin(), candidates.end());
  if (distinct.size() > max_listed) return " The nearest is '" + *nearest + "'.";
  return " Choose from: " + join({distinct.begin(), distinct.end()}, ", ");
}

}  // namespace culvert
