#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace culvert::file {

/// What a cell's format says of the number in it. A workbook stores dates and times as numbers of
/// days, and only the format tells them apart.
struct NumberFormat {
  enum class Kind { number, date, time, timestamp, duration, code };

  Kind kind = Kind::number;
  std::size_t digits = 0;  ///< Of a code: the width to which zeros pad it, as in 00501.

  static NumberFormat from_code(std::string_view code);
  /// One of the formats that a workbook names by number alone.
  static NumberFormat built_in(int id);

  /// Spells a stored number as what it means. Returns whether that is text.
  bool spell(std::string& number, bool from_1904) const;
};

}  // namespace culvert::file
