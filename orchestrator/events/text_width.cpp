#include "orchestrator/events/text_width.hpp"

#include <algorithm>
#include <clocale>
#include <cwchar>

#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

std::size_t character_width(std::string_view character) {
  if (character.size() == 1) return 1;
  // Names are UTF-8, whatever the user's locale is.
  static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = ::uselocale(utf8);
  const int width = ::wcwidth(static_cast<wchar_t>(decode_utf8(character)));
  ::uselocale(previous);
  return width < 0 ? 1 : static_cast<std::size_t>(width);
}

}  // namespace

std::string_view take_character(std::string_view& text) {
  const std::string_view first =
      text.substr(0, std::max<std::size_t>(utf8_character_size(text), 1));
  text.remove_prefix(first.size());
  return first;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += character_width(take_character(text));
  return width;
}

std::vector<std::string> wrap(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  for (const std::string& word : split(text, ' ')) {
    if (lines.empty() || display_width(lines.back()) + display_width(word) >= width) {
      lines.push_back(word);
    } else {
      lines.back() += ' ' + word;
    }
  }
  return lines;
}

}  // namespace culvert::orchestrator
