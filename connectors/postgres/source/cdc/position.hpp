#pragma once

// Places in the log, and the fields by which records carry them. Pure.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/json.hpp"

namespace culvert::postgres_source::cdc {

/// A byte offset in the write-ahead log. Data is "current to" an LSN when it holds every
/// transaction whose commit record starts before it, and no other.
using Lsn = std::uint64_t;

/// From and to PostgreSQL's "16/B374D848".
std::optional<Lsn> parse_lsn(std::string_view text);
std::string format_lsn(Lsn lsn);

inline constexpr std::string_view updated_at_field = "_ab_cdc_updated_at";

/// Orders changes. A change's own LSN cannot, because transactions interleave.
class Position {
 public:
  /// Of the first change of a transaction. `micros` counts from 2000-01-01, as PostgreSQL does.
  /// Records carry the LSN plus `offset`; see SharedState.
  Position(Lsn commit_lsn, std::int64_t micros, Lsn offset = 0);

  /// After every change that a snapshot at `lsn` holds, and before every other. Records are
  /// aligned, so no commit starts there.
  static Position of_snapshot(Lsn lsn, std::int64_t micros, Lsn offset) {
    return {lsn - 1, micros, offset};
  }

  Lsn commit_lsn() const { return commit_lsn_; }
  void advance() { ++ordinal_; }

  /// Appends the `_ab_cdc_*` members of a record, each with a comma before it.
  void append_members(std::string& out, bool deleted) const;
  /// The same members, as a Truncation has them.
  Json to_json() const;

 private:
  Lsn commit_lsn_;
  Lsn offset_;
  std::uint64_t ordinal_ = 0;
  std::string quoted_time_;
};

}  // namespace culvert::postgres_source::cdc
