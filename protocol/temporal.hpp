#pragma once

// Dates and times as the protocol spells them: RFC 3339, with an optional " BC" at the end.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/value_type.hpp"

namespace culvert {

inline constexpr std::int64_t nanos_per_second = 1'000'000'000;
inline constexpr std::int64_t nanos_per_day = 86'400 * nanos_per_second;

/// A date, a time of day, or both.
struct Temporal {
  std::optional<std::int64_t> days;   ///< Since 1970-01-01, in the proleptic Gregorian calendar.
  std::optional<std::int64_t> nanos;  ///< Since midnight.
  std::optional<int> offset_seconds;  ///< East of UTC.

  /// For a date: the same instant at offset zero. A missing time or offset counts as zero.
  Temporal in_utc() const;
};

/// Also accepts a space for the "T", missing seconds, offsets such as "+02", "+0200" and " UTC",
/// and years of more than four digits. Refuses days that do not exist and leap seconds.
std::optional<Temporal> parse_temporal(std::string_view text);

/// Whether `text` has digits where a date or a timestamp without a zone has them, whatever the
/// calendar says. MySQL stores such dates as "0000-00-00" and "2024-02-00".
bool is_spelt_like_date(std::string_view text);
/// Such a date of zeros stands for none, and comes before all others.
inline bool is_zero_date(std::string_view text) { return text.starts_with("0000-00-00"); }

/// Appends the parts that `value` has, in the one spelling that Culvert stores and hashes:
/// "2024-01-31T09:30:00.25+00:00". Text order is time order, from year 1 to 9999, at one offset.
void append_temporal(std::string& out, const Temporal& value);
std::string to_string(const Temporal& value);

/// `year` is astronomical: 0 is 1 BC. Empty if there is no such day.
std::optional<std::int64_t> days_from_date(std::int64_t year, int month, int day);

Temporal from_epoch_millis(std::int64_t millis);
std::int64_t epoch_millis_now();

/// "250ms", "30s", "10m", "3h" or "2d", in milliseconds.
std::optional<std::int64_t> parse_duration_millis(std::string_view text);

/// Leaves `value` with just the parts that `type` has. Returns false if that would lose something.
bool fit_to_type(Temporal& value, ValueType type);

/// A time as a column of `type` would hold it: a date, or a timestamp in UTC. Any other type gets
/// the text of one with a zone.
std::string spell_time(std::int64_t epoch_millis, ValueType type);

}  // namespace culvert
