#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "protocol/value_type.hpp"

namespace culvert {

/// A date, a time of day, or both. With a time zone it is in UTC.
struct Moment {
  /// What `days` holds for "infinity" and "-infinity".
  static constexpr std::int32_t after_all = INT32_MAX;
  static constexpr std::int32_t before_all = INT32_MIN;
  static constexpr std::int64_t micros_per_day = 86'400'000'000;

  std::int32_t days = 0;    ///< Since 1970-01-01.
  std::int64_t micros = 0;  ///< Since midnight.

  bool operator==(const Moment&) const = default;
  bool is_infinite() const { return days == after_all || days == before_all; }
};

/// One value on its way into a database. It is parsed once, and each writer encodes from this.
/// A column's type decides what its cells hold:
///
///   boolean                   bool
///   integer                   std::int64_t
///   number, floating          double
///   number, exact             text: a JSON number, "NaN", "Infinity" or "-Infinity". A decimal of
///                             a fixed size has no exponent, and fits that size
///   number, otherwise         std::int64_t or double
///   date, time, timestamp     Moment, or text under ValueLimits::times_as_text and odd_dates
///   bytes                     text, which is the bytes themselves
///   all others                text
///
/// std::monostate is NULL. A cell does not own its text.
using Cell = std::variant<std::monostate, bool, std::int64_t, double, Moment, std::string_view>;

inline bool is_null(const Cell& cell) { return cell.index() == 0; }

/// A cell that is not NULL, spelt as in a record but without quotes.
std::string to_text(const Cell& cell, ValueType kind);

}  // namespace culvert
