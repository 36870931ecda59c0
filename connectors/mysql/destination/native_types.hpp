// The MySQL source's own types, which a column keeps. Pure.

#pragma once

#include "connectors/shared/normalize/cell.hpp"
#include "protocol/table_layout.hpp"

namespace culvert::mysql {

/// Gives the column the logical type that its native one implies. A native type goes into DDL, so
/// one that is unknown, or does not suit the column's values, is dropped.
void follow_native_type(Column& column);

inline bool is_bit(const Column& column) { return column.native.starts_with("bit("); }
/// A TIME, which travels as text because it may be negative, or longer than a day.
inline bool is_duration(const Column& column) {
  return column.native == "time" || column.native.starts_with("time(");
}

/// A BIT's value as the bytes that LOAD DATA wants. `cell` is not NULL.
std::string bits_of(const Cell& cell);

}  // namespace culvert::mysql
