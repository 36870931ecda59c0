#pragma once

#include <array>
#include <string_view>

#include "connectors/shared/normalize/cell.hpp"
#include "protocol/text.hpp"

namespace culvert {

/// The quick way for nearly all dates and timestamps: those that append_temporal() would spell just
/// so, in UTC, to the microsecond, and between 1901 and 2099. Every database can hold them, and
/// every fourth of those years is a leap year. Returns false for any other text.
inline bool read_plain_moment(std::string_view text, ValueType kind, Moment& moment) {
  constexpr std::array days_before{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
  const auto number_at = [&](std::size_t at) {
    const bool digits = is_digit(text[at]) && is_digit(text[at + 1]);
    return digits ? (text[at] - '0') * 10 + (text[at + 1] - '0') : 9999;
  };

  if (text.size() < 10 || text[4] != '-' || text[7] != '-') return false;
  const int years = number_at(0) * 100 + number_at(2) - 1901;
  const int month = number_at(5);
  const int day = number_at(8);
  if (years < 0 || years > 198 || month < 1 || month > 12) return false;
  const auto start_of = [&](int m) { return days_before[m - 1] + (years % 4 == 3 && m > 2); };
  if (day < 1 || day > start_of(month + 1) - start_of(month)) return false;
  constexpr int days_from_1901_to_1970 = 25'202;
  moment = {years * 365 + years / 4 + start_of(month) + day - 1 - days_from_1901_to_1970};
  if (kind == ValueType::date) return text.size() == 10;

  if (kind == ValueType::timestamp_tz && text.ends_with("+00:00")) {
    text.remove_suffix(6);
  } else if (kind != ValueType::timestamp) {
    return false;
  }
  if (text.size() < 19 || text[10] != 'T' || text[13] != ':' || text[16] != ':') return false;
  const int hour = number_at(11);
  const int minute = number_at(14);
  const int second = number_at(17);
  if (hour > 23 || minute > 59 || second > 59) return false;
  moment.micros = std::int64_t{(hour * 60 + minute) * 60 + second} * 1'000'000;
  if (text.size() == 19) return true;

  if (text[19] != '.' || text.size() < 21 || text.size() > 26 || text.back() == '0') return false;
  int unit = 1'000'000;
  for (const char digit : text.substr(20)) {
    if (!is_digit(digit)) return false;
    moment.micros += (digit - '0') * (unit /= 10);
  }
  return true;
}

}  // namespace culvert
