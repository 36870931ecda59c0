#include "orchestrator/dbt/quoting.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "protocol/text.hpp"
#include "support/digest.hpp"
#include "support/sql.hpp"

namespace culvert::orchestrator::dbt {
namespace {

/// What Jinja, YAML or dbt's SQL tokenizer would act on or refuse.
bool is_special(char32_t c) {
  return c == '{' || c == '\\' || c == '"' || c == '\'' || c < ' ' || (c >= 0x7F && c <= 0x9F) ||
         c == 0x2028 || c == 0x2029 || c == 0xFFFE || c == 0xFFFF;
}

/// `text` with each special character as `prefix` and four hex digits.
std::string escaped(std::string_view text, std::string_view prefix) {
  std::string result;
  while (!text.empty()) {
    const auto character = text.substr(0, std::max<std::size_t>(utf8_character_size(text), 1));
    const char32_t code_point = decode_utf8(character);
    result += is_special(code_point) ? fmt::format("{}{:04X}", prefix, std::uint32_t{code_point})
                                     : std::string(character);
    text.remove_prefix(character.size());
  }
  return result;
}

}  // namespace

std::string sql_name(std::string_view name) {
  const std::string text = escaped(name, "\\");
  return (text == name ? "" : "U&") + quote_identifier(text);
}

std::string sql_text(std::string_view text) {
  const std::string inner = escaped(text, "\\");
  return fmt::format("{}'{}'", inner == text ? "" : "U&", inner);
}

std::string yaml_text(std::string_view text) {
  // YAML undoes its escapes first, and then Jinja reads what is left.
  const std::string inner = escaped(replace_all(text, "{", "{{ '{' }}"), "\\u");
  return '"' + replace_all(inner, "\\u0022", "\\\"") + '"';
}

std::string ModelNames::take(std::string_view wanted) {
  // PostgreSQL's 63, less what dbt and we put around the name of an ephemeral model.
  constexpr std::size_t max_bytes = 63 - std::string_view("__dbt__cte___ab1").size();
  constexpr std::size_t suffix_digits = 6;
  constexpr std::array suffixes{"", "_ab1", "_ab2", "_ab3", "_scd"};

  std::string plain = ascii_lower(wanted);
  std::ranges::replace_if(
      plain, [](char c) { return (c & 0x80) == 0 && !is_digit(c) && (c < 'a' || c > 'z'); }, '_');
  std::string name = plain;
  const auto is_taken = [&](const char* suffix) { return taken_.contains(name + suffix); };
  for (std::string seed(wanted); name.size() > max_bytes || std::ranges::any_of(suffixes, is_taken);
       seed += '+') {
    name = fmt::format("{}_{}", utf8_prefix(plain, max_bytes - suffix_digits - 1),
                       md5_hex(seed).substr(0, suffix_digits));
  }
  for (const char* suffix : suffixes) taken_.insert(name + suffix);
  return name;
}

}  // namespace culvert::orchestrator::dbt
