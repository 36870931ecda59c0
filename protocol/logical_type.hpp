#pragma once

#include <cstdint>

#include "protocol/json.hpp"
#include "protocol/value_type.hpp"

namespace culvert {

/// What a source knows of a type beyond what JSON Schema can say, in no one database's words. With
/// it DECIMAL(10,2), blobs and uuids survive between any two systems.
///
/// Only `kind` decides how a value is spelt in a record and in a row's hash. The other members
/// narrow it, so a destination may ignore any of them and still hold every value.
struct LogicalType {
  enum class Form : std::uint8_t {
    plain,
    floating,  ///< A number in binary floating point, of at most 64 bits.
    bytes,     ///< Text that is base64, and stands for bytes.
    uuid,      ///< Text such as "123e4567-e89b-12d3-a456-426614174000".
    document,  ///< JSON in which null is a value. A record spells NULL by leaving the field out.
  };

  ValueType kind = ValueType::text;
  Form form = Form::plain;
  int precision = 0;  ///< The digits of a decimal. 0 stands for no limit, here and below.
  int scale = 0;      ///< How many of those follow the point.
  int length = 0;     ///< The most characters in a text.
  int bits = 0;       ///< 16 or 32, for an integer that needs fewer than 64.

  static LogicalType decimal(int precision, int scale) {
    return {.kind = ValueType::number, .precision = precision, .scale = scale};
  }

  bool operator==(const LogicalType&) const = default;
  bool is_decimal() const { return precision > 0; }

  /// Reads what to_json() writes. Whatever is unknown, or does not suit `kind`, narrows nothing.
  static LogicalType from_json(ValueType kind, const Json& json);
  /// Such as {"kind": "decimal", "precision": 10, "scale": 2}. Null if `kind` says it all.
  Json to_json() const;
};

}  // namespace culvert
