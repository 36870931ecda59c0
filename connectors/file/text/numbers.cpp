#include "connectors/file/text/numbers.hpp"

#include <algorithm>
#include <array>

#include "connectors/file/text/csv_splitter.hpp"
#include "protocol/decimal.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool take_currency(std::string_view& text) {
  for (const std::string_view sign : {"$", "€", "£", "¥", "₹"}) {
    if (text.ends_with(sign)) {
      text.remove_suffix(sign.size());
    } else if (!take(text, sign)) {
      continue;
    }
    text = unpadded(text);
    return true;
  }
  return false;
}

/// "(12.50)" and "12.50-".
bool take_accountants_minus(std::string_view& text) {
  if (text.size() < 2 || !(text.ends_with('-') || (text.ends_with(')') && take(text, "("))))
    return false;
  text.remove_suffix(1);
  return true;
}

/// Moves the digits that start `text` to `out`, and returns their count.
std::size_t move_digits(std::string_view& text, std::string& out) {
  const auto count =
      static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
  out += text.substr(0, count);
  text.remove_prefix(count);
  return count;
}

std::string_view group_separator(std::string_view text, char decimal) {
  const std::array<std::string_view, 7> separators{
      decimal == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"};
  const auto* found = std::ranges::find_if(
      separators, [&](std::string_view separator) { return text.starts_with(separator); });
  return found == separators.end() ? "" : *found;
}

/// Moves the groups that follow `leading` digits to `out`. Returns false if they are uneven.
bool move_groups(std::string_view& text, char decimal, std::size_t leading, std::string& out,
                 NumberReading& reading) {
  const std::string_view separator = group_separator(text, decimal);
  if (separator.empty()) return true;
  if (leading == 0 || leading > 3 || out[out.size() - leading] == '0') return false;
  std::size_t pairs = 0;
  std::size_t triples = 0;
  while (take(text, separator)) {
    const std::size_t size = move_digits(text, out);
    if (size != 3 && (size != 2 || triples > 0)) return false;
    ++(size == 3 ? triples : pairs);
  }
  reading.like_code =
      (separator == "." && triples == 3) || (separator == " " && leading + 3 * triples >= 9);
  const bool indian = separator == "," && leading <= 2 && triples == 1;
  return pairs == 0 || indian;
}

bool equals_ignoring_case(std::string_view text, std::string_view lower) {
  return std::ranges::equal(text, lower, [](char c, char letter) {
    return c == letter || (c >= 'A' && c <= 'Z' && c - 'A' + 'a' == letter);
  });
}

}  // namespace

std::optional<NumberReading> read_number(std::string_view text, char decimal, std::string& json) {
  json.clear();
  if (is_non_finite(text)) {
    json.append(1, '"').append(text).append(1, '"');
    return NumberReading{.doubtful = true};
  }
  NumberReading reading{.currency = take_currency(text)};
  const bool as_in_accounts = take_accountants_minus(text);
  if (as_in_accounts || take(text, "-") || take(text, "\u2212")) {
    json += '-';
  } else {
    reading.plus = take(text, "+");
  }
  reading.currency = reading.currency || take_currency(text);
  const std::size_t start = json.size();
  const std::size_t leading = move_digits(text, json);
  if (!move_groups(text, decimal, leading, json, reading)) return std::nullopt;
  if (leading > 1 && json[start] == '0') {
    reading.leading_zeros = true;
    json.erase(start, std::min(json.find_first_not_of('0', start), json.size() - 1) - start);
  }
  if (take(text, {&decimal, 1})) {
    json += leading == 0 ? "0." : ".";
    if (move_digits(text, json) == 0) return std::nullopt;
    reading.fractional = true;
    reading.like_code = false;
  } else if (leading == 0) {
    return std::nullopt;
  }

  // What is left can only be an exponent.
  if (!text.empty() && text[0] != 'e' && text[0] != 'E') return std::nullopt;
  json += text;
  const NumberParts parts = split_number(json);
  if (parts.size != json.size() || !parts.in_range()) return std::nullopt;
  reading.fractional |= text.size() > 1 && !is_digit(text[1]);
  reading.whole = parse_integer(json).has_value();
  reading.like_phone = reading.plus && !reading.fractional && json.size() >= 7;
  reading.doubtful = (!reading.whole || as_in_accounts) && !reading.fractional;
  return reading;
}

int decimals_of(std::string_view json) {
  if (json.find_first_of("eE\"") != json.npos) return -1;
  const std::size_t point = json.find('.');
  return point == json.npos ? 0 : static_cast<int>(json.size() - point - 1);
}

std::optional<bool> read_boolean(std::string_view text, bool loosely) {
  const auto is = [&](std::string_view word) { return equals_ignoring_case(text, word); };
  if (is("true") || (loosely && (is("yes") || is("y") || is("t") || is("1")))) return true;
  if (is("false") || (loosely && (is("no") || is("n") || is("f") || is("0")))) return false;
  return std::nullopt;
}

}  // namespace culvert::file
