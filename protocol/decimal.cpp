#include "protocol/decimal.hpp"

#include <algorithm>

#include "protocol/text.hpp"

namespace culvert {
namespace {

std::string_view digits_at(std::string_view text, std::size_t start) {
  std::size_t end = start;
  while (end < text.size() && is_digit(text[end])) ++end;
  return {text.data() + start, end - start};
}

/// Reads "e-12" at `number.size`, if it is there.
void read_exponent(std::string_view text, NumberParts& number) {
  std::size_t next = number.size + 1;
  if (next >= text.size() || (text[number.size] | 0x20) != 'e') return;
  const bool negative = text[next] == '-';
  if (negative || text[next] == '+') ++next;
  const std::string_view digits = digits_at(text, next);
  if (digits.empty()) return;
  constexpr std::int64_t far_out_of_range = 1'000'000'000;
  for (const char digit : digits) {
    number.exponent = std::min(number.exponent * 10 + (digit - '0'), far_out_of_range);
  }
  if (negative) number.exponent = -number.exponent;
  number.size = next + digits.size();
}

void append_parts(std::string& out, bool negative, std::string_view whole,
                  std::string_view fraction) {
  while (whole.starts_with('0')) whole.remove_prefix(1);
  while (fraction.ends_with('0')) fraction.remove_suffix(1);
  if (negative && !(whole.empty() && fraction.empty())) out += '-';
  out += whole.empty() ? "0" : whole;
  if (!fraction.empty()) out.append(1, '.').append(fraction);
}

}  // namespace

NumberParts split_number(std::string_view text) {
  NumberParts number;
  number.negative = text.starts_with('-');
  const std::size_t start = number.negative ? 1 : 0;
  number.whole = digits_at(text, start);
  if (number.whole.empty()) return number;
  if (number.whole[0] == '0') number.whole = number.whole.substr(0, 1);
  number.size = start + number.whole.size();
  if (number.size < text.size() && text[number.size] == '.') {
    number.fraction = digits_at(text, number.size + 1);
    if (number.fraction.empty()) return number;
    number.size += 1 + number.fraction.size();
  }
  read_exponent(text, number);
  return number;
}

bool append_plain_decimal(std::string& out, std::string_view text) {
  const NumberParts number = split_number(text);
  if (number.size == 0 || number.size != text.size() || !number.in_range()) return false;
  if (number.exponent == 0) {
    append_parts(out, number.negative, number.whole, number.fraction);
    return true;
  }
  const std::int64_t point = std::ssize(number.whole) + number.exponent;
  std::string digits(static_cast<std::size_t>(std::max<std::int64_t>(-point, 0)), '0');
  digits.append(number.whole).append(number.fraction);
  const auto whole_size = static_cast<std::size_t>(std::max<std::int64_t>(point, 0));
  if (digits.size() < whole_size) digits.resize(whole_size, '0');
  const std::string_view all = digits;
  append_parts(out, number.negative, all.substr(0, whole_size), all.substr(whole_size));
  return true;
}

std::strong_ordering compare_plain_decimals(std::string_view left, std::string_view right) {
  const bool negative = left.starts_with('-');
  if (negative != right.starts_with('-')) return !negative <=> negative;
  if (negative) std::swap(left, right);
  const auto whole_size = [](std::string_view text) {
    return std::min(text.find('.'), text.size());
  };
  const auto by_size = whole_size(left) <=> whole_size(right);
  return std::is_neq(by_size) ? by_size : left <=> right;
}

}  // namespace culvert
