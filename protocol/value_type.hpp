#pragma once

#include <cstdint>

namespace culvert {

/// The types that JSON Schemas are read as.
enum class ValueType : std::uint8_t {
  boolean,
  integer,
  number,
  text,
  date,
  time,
  time_tz,
  timestamp,
  timestamp_tz,
  json,  ///< Objects, arrays, mixed unions, and fields of no stated type.
};

constexpr bool has_date(ValueType type) {
  return type == ValueType::date || type == ValueType::timestamp || type == ValueType::timestamp_tz;
}

}  // namespace culvert
