// Decimals and times as the server packs them, in rows and in JSON alike. Each is appended as a
// query would spell it, with six digits for the fraction of a second. Pure.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace culvert::mysql_source::binlog {

std::size_t decimal_bytes(unsigned precision, unsigned scale);
void append_decimal(std::string& out, std::string_view bytes, unsigned precision, unsigned scale);

/// `fields` has the bits of the year and month, day, hour, minute and second.
void append_datetime(std::string& out, std::uint64_t fields, std::uint64_t micros);
/// `fields` has the bits of the hours, minute and second.
void append_duration(std::string& out, bool negative, std::uint64_t fields, std::uint64_t micros);

}  // namespace culvert::mysql_source::binlog
