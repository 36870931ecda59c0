#include "connectors/file/excel/number_format.hpp"

#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "protocol/decimal.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

constexpr std::int64_t millis_per_day = 86'400'000;
/// Day 0 of the two calendars, in days since 1970.
constexpr std::int64_t day_zero_1900 = -25'569;
constexpr std::int64_t day_zero_1904 = -24'107;
/// Excel has a 29 February 1900, so the days before it are numbered one too low.
constexpr std::int64_t false_leap_day = 60;
/// Past the year 9999.
constexpr double max_days = 2'958'466;

/// The first section of a format, without its quoted and escaped text, colours and locale.
std::string placeholders_of(std::string_view code) {
  const std::string lower = ascii_lower(code);
  std::string found;
  for (std::size_t i = 0; i < lower.size() && lower[i] != ';'; ++i) {
    const char c = lower[i];
    if (c == '"' || c == '[') {
      const std::size_t close = std::min(lower.find(c == '"' ? '"' : ']', i + 1), lower.size());
      // "[h]" counts hours past 24.
      if (c == '[' && close > i + 1 && lower.find_first_not_of("hms", i + 1) == close) found += '[';
      i = close;
    } else if (c == '\\' || c == '_' || c == '*') {
      ++i;
    } else {
      found += c;
    }
  }
  return replace_all(replace_all(found, "general", ""), "am/pm", "");
}

std::string spell_duration(std::int64_t millis) {
  const std::int64_t size = std::abs(millis);
  return fmt::format("{}{}:{:02}:{:02}{}", millis < 0 ? "-" : "", size / 3'600'000,
                     size / 60'000 % 60, size / 1000 % 60,
                     size % 1000 == 0 ? "" : fmt::format(".{:03}", size % 1000));
}

}  // namespace

NumberFormat NumberFormat::from_code(std::string_view code) {
  if (code.size() > 1 && code.find_first_not_of('0') == code.npos) return {Kind::code, code.size()};
  const std::string found = placeholders_of(code);
  const auto has = [&](const char* letters) { return found.find_first_of(letters) != found.npos; };
  if (has("[")) return {Kind::duration};
  // An "m" is minutes beside hours or seconds, and otherwise the month.
  if (has("hs")) return {has("yd") ? Kind::timestamp : Kind::time};
  return {has("ymd") ? Kind::date : Kind::number};
}

NumberFormat NumberFormat::built_in(int id) {
  const auto within = [&](int first, int last) { return id >= first && id <= last; };
  if (id == 22) return {Kind::timestamp};
  if (id == 46) return {Kind::duration};
  if (within(18, 21) || within(32, 33) || within(45, 47)) return {Kind::time};
  return {within(14, 17) || within(27, 36) || within(50, 58) ? Kind::date : Kind::number};
}

bool NumberFormat::spell(std::string& number, bool from_1904) const {
  if (kind == Kind::number && parse_integer(number)) return false;
  double value = 0;
  const char* const end = number.data() + number.size();
  if (const auto [stop, error] = std::from_chars(number.data(), end, value);
      stop != end || error != std::errc()) {
    return true;
  }
  // Excel writes 17 digits, so that 1.1 is 1.1000000000000001. The shortest spelling undoes that.
  number = fmt::format("{}", value);
  if (kind == Kind::code && value >= 0 && parse_integer(number)) {
    if (number.size() < digits) number.insert(0, digits - number.size(), '0');
    return true;
  }
  if (kind == Kind::number || kind == Kind::code || !(std::abs(value) < max_days)) return false;

  const std::int64_t millis = std::llround(value * millis_per_day);
  // A time of day may be shown of a date too, but not of one in the calendar's first years.
  const bool is_sum_of_times = millis < 0 || (millis >= millis_per_day && value < 1000);
  if (kind == Kind::duration || (kind == Kind::time && is_sum_of_times)) {
    number = spell_duration(millis);
    return true;
  }
  Temporal moment = from_epoch_millis(millis);
  moment.offset_seconds.reset();
  const std::int64_t day = moment.days.value_or(0);
  if (kind == Kind::time && day == 0) {
    moment.days.reset();
  } else if (from_1904) {
    moment.days = day + day_zero_1904;
  } else if (day == 0 || day == false_leap_day) {
    return false;
  } else {
    moment.days = day + day_zero_1900 + (day > 0 && day < false_leap_day ? 1 : 0);
  }
  if (kind == Kind::date && moment.nanos == 0) moment.nanos.reset();
  number = to_string(moment);
  return false;
}

}  // namespace culvert::file
