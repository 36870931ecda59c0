#include "connectors/file/text/dates.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "protocol/error.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

/// No date is longer, so prose is turned away at once.
constexpr std::size_t max_date_bytes = 64;

constexpr std::array<std::string_view, 12> months{"january",   "february", "march",    "april",
                                                  "may",       "june",     "july",     "august",
                                                  "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> weekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                   "friday", "saturday", "sunday"};

constexpr bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

class DateParser {
 public:
  DateParser(std::string_view text, DateOrder order, std::size_t year_digits)
      : rest_(text), order_(order), year_digits_(year_digits) {}

  std::optional<Temporal> parse() {
    if (name(weekdays) > 0) skip_any(",. ");
    return with_time(date());
  }

  std::optional<Temporal> parse_with_units() { return with_time(date_with_units()); }

 private:
  std::optional<Temporal> with_time(std::optional<std::int64_t> days) {
    if (!days) return std::nullopt;
    if (rest_.empty()) return Temporal{.days = days};
    std::optional<Temporal> value = skip_any(",T ") ? time() : std::nullopt;
    if (value) value->days = days;
    return value;
  }

  std::optional<std::int64_t> date_with_units() {
    const auto part = [&](std::size_t digits, std::string_view han, std::string_view hangul) {
      skip(" ");
      const int value = number(digits == 4 ? 4 : 1, digits);
      return skip(".") || skip(han) || skip(hangul) ? value : -1;
    };
    const int year = part(4, "年", "년");
    const int month = part(2, "月", "월");
    const int day = part(2, "日", "일");
    return month > 0 && day > 0 ? make(year, month, day) : std::nullopt;
  }

  std::optional<std::int64_t> date() {
    if (const int month = name(months); month > 0) {
      skip_any(".-/ ");
      const int day = ordinal();
      return skip_any(",-/ ") ? make(year(), month, day) : std::nullopt;
    }
    const int leading_year = number(4, 4);
    const int first = leading_year < 0 ? ordinal() : 0;
    const std::string_view before = rest_;
    if (!skip_any(".-/ ")) return std::nullopt;
    const std::string_view separator = before.substr(0, before.size() - rest_.size());
    if (const int month = name(months); month > 0) {
      skip_any(",.-/ ");
      return leading_year < 0 ? make(year(), month, first) : make(leading_year, month, ordinal());
    }
    const int second = number(1, 2);
    if (separator == " " || !skip(separator)) return std::nullopt;
    if (leading_year >= 0) {
      // "2024.1.3" is more often a version than a date.
      const std::size_t digits = separator == "." ? 2 : 1;
      const bool padded = before.size() - rest_.size() >= digits + 2;
      return padded ? make(leading_year, second, number(digits, 2)) : std::nullopt;
    }
    return order_ == DateOrder::day_first ? make(year(), second, first)
                                          : make(year(), first, second);
  }

  /// Respells the time for parse_temporal, which knows fractions and offsets.
  std::optional<Temporal> time() {
    int hour = number(1, 2);
    const std::string_view clock = rest_.substr(0, rest_.find_first_not_of("0123456789:."));
    rest_.remove_prefix(clock.size());
    skip(" ") || skip("\u202F");
    const bool morning = skip("am");
    if (morning || skip("pm")) {
      if (hour < 1 || hour > 12) return std::nullopt;
      hour = hour % 12 + (morning ? 0 : 12);
    }
    if (hour < 0 || hour > 23 || !clock.starts_with(':')) return std::nullopt;
    const std::string_view zone = trim(rest_) == "GMT" ? "Z" : rest_;
    return parse_temporal(fmt::format("{:02}{}{}", hour, clock, zone));
  }

  static std::optional<std::int64_t> make(int year, int month, int day) {
    return year >= 1000 ? days_from_date(year, month, day) : std::nullopt;
  }

  int year() {
    const int value = number(year_digits_, year_digits_);
    if (value < 0 || year_digits_ != 2) return value;
    return value + (value < 69 ? 2000 : 1900);  // As strptime does.
  }

  int ordinal() {
    const int value = number(1, 2);
    skip("st") || skip("nd") || skip("rd") || skip("th");
    return value;
  }

  /// -1 if the digits that follow are too few or too many.
  int number(std::size_t min_digits, std::size_t max_digits) {
    const std::string_view digits(rest_.begin(), std::ranges::find_if_not(rest_, is_digit));
    if (digits.size() < min_digits || digits.size() > max_digits) return -1;
    int value = 0;
    for (const char digit : digits) value = value * 10 + (digit - '0');
    rest_.remove_prefix(digits.size());
    return value;
  }

  /// The position, from 1, of the name that follows in full or abbreviated; otherwise 0.
  template <std::size_t Count>
  int name(const std::array<std::string_view, Count>& names) {
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_letter));
    if (word.size() < 3) return 0;
    for (std::size_t i = 0; i < Count; ++i) {
      if (word.size() <= names[i].size() && skip(names[i].substr(0, word.size()))) {
        return static_cast<int>(i) + 1;
      }
    }
    return 0;
  }

  bool skip(std::string_view word) {
    if (rest_.size() < word.size() || strncasecmp(rest_.data(), word.data(), word.size()) != 0) {
      return false;
    }
    rest_.remove_prefix(word.size());
    return true;
  }

  bool skip_any(std::string_view characters) {
    const std::size_t count = std::min(rest_.find_first_not_of(characters), rest_.size());
    rest_.remove_prefix(count);
    return count > 0;
  }

  std::string_view rest_;
  DateOrder order_;
  std::size_t year_digits_;
};

/// "DD/MM/YYYY HH:mm" as "%d/%m/%Y %H:%M".
std::string strptime_pattern(const std::string& setting) {
  const std::string lower = ascii_lower(setting);
  std::string pattern;
  for (std::size_t i = 0, run = 0; i < lower.size(); i += run) {
    run = std::min(lower.find_first_not_of(lower[i], i), lower.size()) - i;
    const bool after_hour =
        pattern.ends_with("%H") || pattern.ends_with("%H:") || pattern.ends_with("%H.");
    switch (lower[i]) {
      case 'y': pattern += run == 2 ? "%y" : "%Y"; break;
      case 'm': pattern += after_hour ? "%M" : run > 2 ? "%b" : "%m"; break;
      case 'd': pattern += "%d"; break;
      case 'h': pattern += "%H"; break;
      case 's': pattern += "%S"; break;
      default: pattern += setting.substr(i, run);
    }
  }
  return pattern;
}

/// Where the first of these strptime directives is.
std::size_t find_directive(const std::string& pattern, std::string_view letters) {
  std::size_t first = std::string::npos;
  for (const char letter : letters) first = std::min(first, pattern.find({'%', letter}));
  return first;
}

/// The value of two digits, or more than 99.
unsigned two_digits(std::string_view text, std::size_t at) {
  const auto tens = static_cast<unsigned char>(text[at] - '0');
  const auto ones = static_cast<unsigned char>(text[at + 1] - '0');
  return ones > 9 ? 100 : tens * 10U + ones;
}

}  // namespace

DateFormat::DateFormat(const std::string& setting)
    : pattern_(setting.find('%') == std::string::npos ? strptime_pattern(setting) : setting) {
  constexpr std::size_t absent = std::string::npos;
  const std::size_t day = find_directive(pattern_, "deFD");
  const std::size_t month = find_directive(pattern_, "mbBFD");
  const std::size_t year = find_directive(pattern_, "yYFD");
  if (day == absent || month == absent || year == absent) {
    throw Error(ErrorKind::configuration,
                "`date_format` needs a day, a month and a year, as in DD/MM/YYYY or %m/%d/%y");
  }
  if (std::min(day, month) < year || find_directive(pattern_, "D") != absent) {
    order_ = day < month ? DateOrder::day_first : DateOrder::month_first;
  }
  short_year_ = find_directive(pattern_, "yD") != absent;
  has_time_ = find_directive(pattern_, "HITR") != absent;
  has_offset_ = find_directive(pattern_, "z") != absent;
}

std::optional<Temporal> DateFormat::read(std::string_view text, DateOrder order) const {
  if (const auto value = match(text)) return value;
  if (const auto value = read_date(text, order_.value_or(order))) return value;
  if (!short_year_ || !order_ || !is_date_with_short_year(text)) return std::nullopt;
  return DateParser(text, *order_, 2).parse();
}

std::optional<Temporal> DateFormat::match(std::string_view text) const {
  if (text.size() > max_date_bytes) return std::nullopt;
  // strptime takes "202411" for "%Y%m%d", which would make dates of ordinary numbers.
  if (text.size() != pattern_.size() + (short_year_ ? 0 : 2) &&
      std::ranges::all_of(text, is_digit)) {
    return std::nullopt;
  }
  std::array<char, max_date_bytes + 1> terminated{};
  std::ranges::copy(text, terminated.data());
  std::tm parts{};
  if (strptime(terminated.data(), pattern_.c_str(), &parts) != terminated.data() + text.size()) {
    return std::nullopt;
  }
  const int year = parts.tm_year + 1900;
  Temporal value{.days = days_from_date(year, parts.tm_mon + 1, parts.tm_mday)};
  if (year < 1000 || !value.days || parts.tm_sec > 59) return std::nullopt;
  if (has_time_ || has_offset_) {
    value.nanos = ((parts.tm_hour * 60 + parts.tm_min) * 60 + parts.tm_sec) * nanos_per_second;
  }
  if (has_offset_) value.offset_seconds = static_cast<int>(parts.tm_gmtoff);
  return value;
}

std::optional<Temporal> read_date(std::string_view text, DateOrder order) {
  // "10:30" may as well be a score or a duration.
  if (text.size() < 6 || text.size() > max_date_bytes) return std::nullopt;
  if (text[4] == '-' || (text[2] == ':' && text[5] == ':')) {
    if (const auto value = parse_temporal(text)) return value;
  }
  if (const auto value = DateParser(text, order, 4).parse()) return value;
  return read_date_with_units(text);
}

std::optional<Temporal> read_date_with_units(std::string_view text) {
  return DateParser(text, DateOrder::day_first, 4).parse_with_units();
}

bool is_date_with_short_year(std::string_view text) {
  // "1.2.24" is more often a version than a date.
  if (text.size() > max_date_bytes || (text.size() < 8 && text.find('.') != text.npos))
    return false;
  return DateParser(text, DateOrder::day_first, 2).parse() ||
         DateParser(text, DateOrder::month_first, 2).parse();
}

ValueType type_of(const Temporal& value) {
  if (!value.nanos) return ValueType::date;
  if (!value.days) return value.offset_seconds ? ValueType::time_tz : ValueType::time;
  return value.offset_seconds ? ValueType::timestamp_tz : ValueType::timestamp;
}

ValueType plain_date_type(std::string_view text) {
  constexpr std::array<unsigned char, 12> month_days{31, 28, 31, 30, 31, 30,
                                                     31, 31, 30, 31, 30, 31};
  if (text.size() < 10 || text[4] != '-' || text[7] != '-') return ValueType::text;
  const unsigned month = two_digits(text, 5) - 1;
  if (two_digits(text, 0) - 1 >= 99 || two_digits(text, 2) > 99 || month >= 12 ||
      two_digits(text, 8) - 1 >= month_days[month]) {
    return ValueType::text;
  }
  if (text.size() == 10) return ValueType::date;
  if (text.size() < 19 || (text[10] != 'T' && text[10] != ' ') || text[13] != ':' ||
      text[16] != ':' || two_digits(text, 11) > 23 || two_digits(text, 14) > 59 ||
      two_digits(text, 17) > 59) {
    return ValueType::text;
  }
  text.remove_prefix(19);
  if (text.size() > 1 && text[0] == '.' && is_digit(text[1])) {
    std::size_t size = 2;
    while (size < text.size() && size < 10 && is_digit(text[size])) ++size;
    text.remove_prefix(size);
  }
  if (text.empty()) return ValueType::timestamp;
  const bool minutes = text.size() == 6 && text[3] == ':' && two_digits(text, 4) <= 59;
  const bool offset = (minutes || text.size() == 3) && (text[0] == '+' || text[0] == '-') &&
                      two_digits(text, 1) <= 15;
  return offset || text == "Z" ? ValueType::timestamp_tz : ValueType::text;
}

}  // namespace culvert::file
