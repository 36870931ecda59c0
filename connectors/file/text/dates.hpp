#pragma once

// Dates as people write them: "31.01.2024", "1/31/2024 9:30 PM", "Jan 31, 2024".

#include <optional>
#include <string>
#include <string_view>

#include "protocol/schema.hpp"
#include "protocol/temporal.hpp"

namespace culvert::file {

/// How "01/02/2024" is read.
enum class DateOrder { day_first, month_first };

/// The `date_format` setting.
class DateFormat {
 public:
  /// Takes strptime's "%d/%m/%Y", or "DD/MM/YYYY". Throws a configuration Error.
  explicit DateFormat(const std::string& setting);

  /// Other spellings are read too, with the pattern's length of year and its order of day and
  /// month. A pattern that starts with the year says nothing of that, and leaves it to `order`.
  std::optional<Temporal> read(std::string_view text, DateOrder order) const;

 private:
  std::optional<Temporal> match(std::string_view text) const;

  std::string pattern_;
  std::optional<DateOrder> order_;
  bool short_year_;
  bool has_time_;
  bool has_offset_;
};

/// Reads a date with a four-digit year, with or without a time and an offset, or a time of day
/// with seconds.
std::optional<Temporal> read_date(std::string_view text, DateOrder order);

/// Of the spellings that read_date() takes, those with a mark after each part: "2024.04.19." and
/// "2024年4月19日".
std::optional<Temporal> read_date_with_units(std::string_view text);

/// Whether `text` would be a date if its century were known: "31/01/24".
bool is_date_with_short_year(std::string_view text);

ValueType type_of(const Temporal& value);

/// The quick test for the usual case: a date, or a date and a time with seconds, in RFC 3339 or
/// as PostgreSQL writes it, with a space for the "T" and an offset of just hours. Anything else, 29
/// February included, is `text`.
ValueType plain_date_type(std::string_view text);

/// The protocol's spellings of the dates before and after all others.
inline bool is_infinite_date(std::string_view text) {
  return text == "infinity" || text == "-infinity";
}

}  // namespace culvert::file
