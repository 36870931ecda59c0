#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "protocol/table_layout.hpp"

namespace culvert {

/// The values that a database's columns can hold. The Caster notes each value that is beyond them.
struct ValueLimits {
  /// Otherwise a number is a 64-bit integer or a double, whatever its column's type.
  bool exact_numbers = true;
  /// In numbers that are not decimals of a fixed size; infinity also in dates and timestamps.
  bool nan = true;
  bool infinity = true;
  bool exact_infinity = true;  ///< False if only floats among its numbers can be infinite.
  /// Dates and times are stored as text, with nanoseconds. Otherwise they end at microseconds.
  bool times_as_text = false;
  /// A column of a native type holds whatever is_spelt_like_date().
  bool odd_dates = false;
  /// In days since 1970.
  std::int64_t first_day = INT32_MIN;
  std::int64_t last_date_day = INT32_MAX;
  std::int64_t last_timestamp_day = INT32_MAX;
};

/// All that normalization needs to know of a database.
struct DatabaseTraits {
  std::string name;    ///< For messages.
  std::string system;  ///< Its key among a field's native types; empty if it takes none.
  std::size_t max_name_bytes = 0;
  std::size_t max_columns = 0;
  std::string default_schema;  ///< Empty if it has no schemas.
  std::string reserved_table_prefix;
  std::vector<std::string> reserved_columns;
  /// Names cannot end in a space or hold characters beyond U+FFFF, and "É" is the same as "é".
  bool narrow_names = false;

  ValueLimits values;
  /// It stores an object's keys by length and then by bytes, and is quicker if they come so.
  bool sorts_json_keys = false;
  /// It sorts only by this many bytes of a text, so no longer cursor can order versions.
  std::size_t max_sorted_bytes = SIZE_MAX;
  /// The most digits in a decimal. 0 means that a number needs no precision.
  int max_digits = 0;
  /// The digits after the point of a number whose source states none, if it needs a precision.
  int default_scale = 0;

  /// Turns the type that the source declares for a column into the one that would be stored, by
  /// dropping what the database has no use for or naming a native type. Optional.
  std::function<void(Column&)> choose_type;
  /// Has the last word on the fields of a table, new and stored. It may only widen them. Optional.
  std::function<void(std::vector<Column>&)> adjust_fields;
};

}  // namespace culvert
