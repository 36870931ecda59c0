// Figures and names as they appear in messages for people.

#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace culvert::orchestrator {

/// "1,234,567".
std::string format_count(std::int64_t count);
/// "1 row", "2 rows".
std::string format_count(std::int64_t count, std::string_view noun);
/// "12.3 MB".
std::string format_bytes(std::int64_t bytes);
/// "250ms", "4.2s", "3m 05s", "2h 10m".
std::string format_duration(std::chrono::milliseconds duration);

/// "2024-01-31 09:30:00", in UTC.
std::string format_time(std::int64_t epoch_millis);

/// "a, b, c and 40 more": as many as suit a column of a table.
std::string first_few(const std::vector<std::string>& names);

/// A description from a spec, on one line and without its HTML. A link keeps its address.
std::string plain_text(std::string_view html);
/// `text` on one line, without the control characters that could take over a terminal.
std::string printable(std::string_view text);

}  // namespace culvert::orchestrator
