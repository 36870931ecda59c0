#pragma once

#include <cstdint>

namespace culvert::mysql_source::binlog {

/// The numbers by which results, the log and binary JSON name a type.
enum class WireType : std::uint8_t {
  int8 = 1,
  int16 = 2,
  int32 = 3,
  single = 4,
  double_ = 5,
  null = 6,
  old_timestamp = 7,  ///< Results and JSON still use the old numbers for these three.
  int64 = 8,
  int24 = 9,
  date = 10,
  old_time = 11,
  old_datetime = 12,
  year = 13,
  varchar = 15,
  bit = 16,
  timestamp = 17,
  datetime = 18,
  time = 19,
  compressed_blob = 140,
  compressed_varchar = 141,
  vector = 242,
  json = 245,
  decimal = 246,
  enumeration = 247,
  set = 248,
  blob = 252,
  var_string = 253,
  string = 254,
  geometry = 255,
};

}  // namespace culvert::mysql_source::binlog
