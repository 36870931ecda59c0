#include "protocol/temporal.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>

#include "protocol/decimal.hpp"
#include "protocol/text.hpp"

namespace culvert {
namespace {

// std::chrono's calendar ends at year 32767 and databases go further. The calendar repeats every
// 400 years, so dates are moved into its range by whole cycles.
constexpr std::int64_t years_per_cycle = 400;
constexpr std::int64_t days_per_cycle = 146'097;

std::int64_t floor_divide(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

// GCC returns a std::optional through memory, which here costs more than the calendar does.
constexpr std::int64_t no_such_day = INT64_MIN;

inline std::int64_t days_or_none(std::int64_t year, int month, int day) {
  if (month < 1 || month > 12 || day < 1 || day > 31) return no_such_day;
  const auto date = std::chrono::year(static_cast<int>(year % years_per_cycle)) / month / day;
  if (!date.ok()) return no_such_day;
  return std::chrono::sys_days(date).time_since_epoch().count() +
         year / years_per_cycle * days_per_cycle;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  /// Fills in `value`, and returns whether the text was valid.
  bool parse(Temporal& value) {
    const bool before_christ = rest_.ends_with(" BC");
    if (before_christ) rest_.remove_suffix(3);
    const bool has_date = rest_.size() < 3 || rest_[2] != ':';
    if (has_date) value.days = date(before_christ);
    if (!has_date || skip('T') || skip(' ') || skip('t')) {
      value.nanos = time();
      if (!rest_.empty()) value.offset_seconds = offset();
    }
    // "24:00:00" is a time of day in SQL, and no part of a timestamp.
    require(value.nanos.value_or(0) < nanos_per_day + (has_date ? 0 : 1));
    require(rest_.empty() && (has_date || !before_christ));
    return valid_;
  }

 private:
  std::int64_t date(bool before_christ) {
    std::int64_t year = 0;
    std::size_t count = 0;
    for (; count < 7 && at_digit(); ++count) year = year * 10 + take_digit();
    require(count >= 4 && year > 0 && skip('-'));
    const int month = two_digits(12);
    require(skip('-'));
    const int day = two_digits(31);
    const std::int64_t days = days_or_none(before_christ ? 1 - year : year, month, day);
    require(days != no_such_day);
    return days;
  }

  std::int64_t time() {
    std::int64_t seconds = two_digits(24) * 3600;
    require(skip(':'));
    seconds += two_digits(59) * 60;
    if (!skip(':')) return seconds * nanos_per_second;
    std::int64_t nanos = (seconds + two_digits(59)) * nanos_per_second;
    if (!skip('.')) return nanos;
    require(at_digit());
    for (std::int64_t unit = nanos_per_second / 10; at_digit(); unit /= 10) {
      const int digit = take_digit();
      require(unit > 0 || digit == 0);
      nanos += digit * unit;
    }
    return nanos;
  }

  int offset() {
    skip(' ');
    if (rest_ == "Z" || rest_ == "z" || rest_ == "UTC") {
      rest_ = {};
      return 0;
    }
    const bool west = skip('-');
    require(west || skip('+'));
    int seconds = two_digits(15) * 3600;
    if (skip(':') || at_digit()) seconds += two_digits(59) * 60;
    if (skip(':')) seconds += two_digits(59);
    return west ? -seconds : seconds;
  }

  int two_digits(int maximum) {
    if (rest_.size() < 2 || !is_digit(rest_[0]) || !is_digit(rest_[1])) {
      valid_ = false;
      return 0;
    }
    const int tens = take_digit();
    const int value = tens * 10 + take_digit();
    require(value <= maximum);
    return value;
  }

  bool at_digit() const { return !rest_.empty() && is_digit(rest_[0]); }

  int take_digit() {
    const int digit = rest_[0] - '0';
    rest_.remove_prefix(1);
    return digit;
  }

  bool skip(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void require(bool condition) { valid_ = valid_ && condition; }

  std::string_view rest_;
  bool valid_ = true;
};

char* put_two_digits(char* out, std::int64_t value) {
  *out++ = static_cast<char>('0' + value / 10);
  *out++ = static_cast<char>('0' + value % 10);
  return out;
}

char* put_date(char* out, std::int64_t days, bool& before_christ) {
  const std::int64_t cycles = days / days_per_cycle;
  const std::chrono::year_month_day date{
      std::chrono::sys_days(std::chrono::days(days % days_per_cycle))};
  std::int64_t year = static_cast<int>(date.year()) + cycles * years_per_cycle;
  before_christ = year < 1;
  if (before_christ) year = 1 - year;
  if (year >= 10'000) out = std::to_chars(out, out + 16, year / 10'000).ptr;
  out = put_two_digits(put_two_digits(out, year / 100 % 100), year % 100);
  *out++ = '-';
  out = put_two_digits(out, static_cast<unsigned>(date.month()));
  *out++ = '-';
  return put_two_digits(out, static_cast<unsigned>(date.day()));
}

char* put_clock(char* out, std::int64_t seconds, bool with_seconds) {
  out = put_two_digits(out, seconds / 3600);
  *out++ = ':';
  out = put_two_digits(out, seconds / 60 % 60);
  if (!with_seconds) return out;
  *out++ = ':';
  return put_two_digits(out, seconds % 60);
}

char* put_time(char* out, std::int64_t nanos) {
  out = put_clock(out, nanos / nanos_per_second, true);
  std::int64_t fraction = nanos % nanos_per_second;
  if (fraction != 0) *out++ = '.';
  constexpr std::int64_t tenth = nanos_per_second / 10;
  for (; fraction != 0; fraction = fraction % tenth * 10) {
    *out++ = static_cast<char>('0' + fraction / tenth);
  }
  return out;
}

}  // namespace

Temporal Temporal::in_utc() const {
  const std::int64_t shifted = nanos.value_or(0) - offset_seconds.value_or(0) * nanos_per_second;
  const std::int64_t carry = floor_divide(shifted, nanos_per_day);
  return {days.value_or(0) + carry, shifted - carry * nanos_per_day, 0};
}

// Flattened, so that the parser stays in registers.
[[gnu::flatten]] std::optional<Temporal> parse_temporal(std::string_view text) {
  std::optional<Temporal> value(std::in_place);
  if (!Parser(text).parse(*value)) value.reset();
  return value;
}

void append_temporal(std::string& out, const Temporal& value) {
  std::array<char, 64> buffer;
  char* next = buffer.data();
  bool before_christ = false;
  if (value.days) next = put_date(next, *value.days, before_christ);
  if (value.days && value.nanos) *next++ = 'T';
  if (value.nanos) next = put_time(next, *value.nanos);
  if (value.offset_seconds) {
    const int seconds = std::abs(*value.offset_seconds);
    *next++ = *value.offset_seconds < 0 ? '-' : '+';
    next = put_clock(next, seconds, seconds % 60 != 0);
  }
  out.append(buffer.data(), static_cast<std::size_t>(next - buffer.data()));
  if (before_christ) out += " BC";
}

std::string to_string(const Temporal& value) {
  std::string text;
  append_temporal(text, value);
  return text;
}

std::optional<std::int64_t> days_from_date(std::int64_t year, int month, int day) {
  const std::int64_t days = days_or_none(year, month, day);
  return days == no_such_day ? std::nullopt : std::optional(days);
}

Temporal from_epoch_millis(std::int64_t millis) {
  constexpr std::int64_t millis_per_day = 86'400'000;
  const std::int64_t days = floor_divide(millis, millis_per_day);
  return {days, (millis - days * millis_per_day) * 1'000'000, 0};
}

std::int64_t epoch_millis_now() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

std::optional<std::int64_t> parse_duration_millis(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::int64_t>, 5> units{
      {{"ms", 1}, {"s", 1000}, {"m", 60'000}, {"h", 3'600'000}, {"d", 86'400'000}}};
  constexpr std::int64_t century = std::int64_t{36'500} * 86'400'000;
  for (const auto& [suffix, millis] : units) {
    if (!text.ends_with(suffix)) continue;
    const auto count = parse_integer(text.substr(0, text.size() - suffix.size()));
    if (count && *count >= 0 && *count <= century / millis) return *count * millis;
  }
  return std::nullopt;
}

bool fit_to_type(Temporal& value, ValueType type) {
  // The dates that are read as dates, in days since 1970. Hashes depend on this range.
  constexpr std::int64_t first_day = -2'440'588;
  constexpr std::int64_t last_timestamp_day = 106'762'939;
  constexpr std::int64_t last_date_day = 2'145'042'905;

  const bool has_zone = type == ValueType::time_tz || type == ValueType::timestamp_tz;
  const std::int64_t nanos = value.nanos.value_or(0);
  const int offset = value.offset_seconds.value_or(0);
  if (value.days.has_value() != has_date(type)) return false;
  if ((!has_zone && offset != 0) || (type == ValueType::date && nanos != 0)) return false;

  value.nanos = nanos;
  value.offset_seconds = offset;
  if (type == ValueType::date) value.nanos.reset();
  if (!has_zone) value.offset_seconds.reset();
  if (type == ValueType::timestamp_tz && offset != 0) value = value.in_utc();
  const std::int64_t last_day = type == ValueType::date ? last_date_day : last_timestamp_day;
  return !has_date(type) || (*value.days >= first_day && *value.days <= last_day);
}

std::string spell_time(std::int64_t epoch_millis, ValueType type) {
  Temporal time = from_epoch_millis(epoch_millis);
  if (type == ValueType::date || type == ValueType::timestamp) time.offset_seconds.reset();
  if (type == ValueType::date) time.nanos.reset();
  return to_string(time);
}

bool is_spelt_like_date(std::string_view text) {
  constexpr std::string_view pattern = "0000-00-00T00:00:00.000000";
  const bool is_whole = text.size() == 10 || text.size() == 19 || text.size() > 20;
  return is_whole &&
         std::ranges::equal(text, pattern.substr(0, text.size()), [](char c, char wanted) {
           return wanted == '0' ? c >= '0' && c <= '9' : c == wanted;
         });
}

}  // namespace culvert
