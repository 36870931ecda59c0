#include "orchestrator/events/wording.hpp"

#include <array>
#include <regex>

#include <fmt/format.h>

#include "protocol/temporal.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

/// C0 and C1 controls, the separators of lines, and the marks that reorder text.
bool is_control(char32_t c) {
  return (c < 0x20 && c != '\t') || (c >= 0x7F && c <= 0x9F) || (c >= 0x2028 && c <= 0x202E) ||
         (c >= 0x2066 && c <= 0x2069);
}

}  // namespace

std::string format_count(std::int64_t count) {
  std::string digits = std::to_string(count);
  for (auto at = std::ssize(digits) - 3; at > (count < 0 ? 1 : 0); at -= 3) {
    digits.insert(digits.begin() + at, ',');
  }
  return digits;
}

std::string format_count(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_bytes(std::int64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  constexpr std::array units{"kB", "MB", "GB", "TB"};
  double amount = static_cast<double>(bytes) / 1000;
  std::size_t unit = 0;
  for (; amount >= 999.95 && unit + 1 < units.size(); ++unit) amount /= 1000;
  return fmt::format("{:.1f} {}", amount, units.at(unit));
}

std::string format_duration(std::chrono::milliseconds duration) {
  const std::int64_t millis = duration.count();
  const std::int64_t seconds = millis / 1000;
  if (seconds == 0) return fmt::format("{}ms", millis);
  if (seconds < 60) return fmt::format("{}.{}s", seconds, millis % 1000 / 100);
  if (seconds < 3600) return fmt::format("{}m {:02}s", seconds / 60, seconds % 60);
  return fmt::format("{}h {:02}m", seconds / 3600, seconds % 3600 / 60);
}

std::string format_time(std::int64_t epoch_millis) {
  const std::string time = to_string(from_epoch_millis(epoch_millis));
  return time.substr(0, 10) + " " + time.substr(11, 8);
}

std::string first_few(const std::vector<std::string>& names) {
  constexpr std::size_t max_bytes = 100;
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i > 0 && text.size() + names[i].size() > max_bytes) {
      return fmt::format("{} and {} more", text, names.size() - i);
    }
    text += (i > 0 ? ", " : "") + names[i];
  }
  return text;
}

std::string plain_text(std::string_view html) {
  // std::regex recurses for each character, and no one reads so far.
  std::string text(utf8_prefix(html, 4000));
  constexpr auto any_case = std::regex::icase;
  // Only real tags, because placeholders such as <tenant_name> look alike.
  static const std::array<std::pair<std::regex, const char*>, 5> rules{{
      {std::regex(R"(<a\s[^>]*href\s*=\s*\\?["']?([^"'>\s\\]+)[^>]*>\s*\1\s*</a>)", any_case),
       "$1"},
      {std::regex(R"(<a\s[^>]*href\s*=\s*\\?["']?([^"'>\s\\]+)[^>]*>([\s\S]*?)</a>)", any_case),
       "$2 ($1)"},
      {std::regex(R"(</?(br|p|ul|ol|li|div|pre|h\d)(\s[^>]*)?/?>)", any_case), " "},
      {std::regex(R"(</?(a|b|i|u|em|strong|code|span|tt)(\s[^>]*)?/?>)", any_case), ""},
      {std::regex(R"(\s+)"), " "},
  }};
  for (const auto& [pattern, replacement] : rules)
    text = std::regex_replace(text, pattern, replacement);
  for (const auto& [entity, character] : {std::pair("&lt;", "<"),
                                          {"&gt;", ">"},
                                          {"&quot;", "\""},
                                          {"&#39;", "'"},
                                          {"&nbsp;", " "},
                                          {"&mdash;", "—"},
                                          {"&ndash;", "–"},
                                          {"&amp;", "&"}}) {
    text = replace_all(text, entity, character);
  }
  return std::string(trim(text));
}

std::string printable(std::string_view text) {
  std::string valid;
  append_storable_text(valid, text);
  std::string result;
  for (std::string_view rest = valid; !rest.empty();) {
    const std::string_view character = rest.substr(0, utf8_character_size(rest));
    result += is_control(decode_utf8(character)) ? " " : character;
    rest.remove_prefix(character.size());
  }
  return result;
}

}  // namespace culvert::orchestrator
