#pragma once

// Places in the log. Pure.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/shared/extract/log/position.hpp"

namespace culvert::postgres_source::cdc {

/// A byte offset in the write-ahead log. Data is "current to" an LSN when it holds every
/// transaction whose commit record starts before it, and no other.
using Lsn = std::uint64_t;

/// From and to PostgreSQL's "16/B374D848".
std::optional<Lsn> parse_lsn(std::string_view text);
std::string format_lsn(Lsn lsn);

/// A change's own LSN cannot order it, because transactions interleave, so records carry that of
/// their commit, plus `offset`; see SharedState. `micros` counts from 2000-01-01, as PostgreSQL
/// does.
inline extract::Position position_of_commit(Lsn lsn, std::int64_t micros, Lsn offset) {
  constexpr std::int64_t days_from_1970_to_2000 = 10'957;
  return {lsn + offset, micros, days_from_1970_to_2000};
}

/// After every change that a snapshot at `lsn` holds, and before every other. The log's records are
/// aligned, so no commit starts there.
inline extract::Position position_of_snapshot(Lsn lsn, std::int64_t micros, Lsn offset) {
  return position_of_commit(lsn - 1, micros, offset);
}

}  // namespace culvert::postgres_source::cdc
