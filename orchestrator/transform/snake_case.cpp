#include "orchestrator/transform/snake_case.hpp"

#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_in_word(char c) { return is_upper(c) || is_lower(c) || is_digit(c) || (c & 0x80) != 0; }

/// The S of "myServer" and of "HTTPServer", but not the D of "IDs".
bool starts_word(std::string_view name, std::size_t at) {
  if (at == 0 || !is_upper(name[at])) return false;
  if (!is_upper(name[at - 1])) return is_lower(name[at - 1]) || is_digit(name[at - 1]);
  const auto is_lower_at = [&](std::size_t i) { return i < name.size() && is_lower(name[i]); };
  return is_lower_at(at + 1) && (name[at + 1] != 's' || is_lower_at(at + 2));
}

}  // namespace

std::string snake_case(std::string_view name) {
  std::string result;
  bool after_gap = false;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    const bool is_kept = is_in_word(c) || c == '_';
    if (is_in_word(c) && (after_gap || starts_word(name, i)) && !result.empty() &&
        result.back() != '_') {
      result += '_';
    }
    if (is_kept) result += c;
    after_gap = !is_kept;
  }
  return result.empty() ? std::string(name) : fold_case(result);
}

}  // namespace culvert::orchestrator
