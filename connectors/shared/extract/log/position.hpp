#pragma once

// The `_ab_cdc_*` fields, by which records carry their place in a log. Pure.

#include <cstdint>
#include <string>

#include "protocol/catalog.hpp"
#include "protocol/json.hpp"

namespace culvert::extract {

/// Orders changes: by their transaction, and then by their turn in it.
class Position {
 public:
  /// Of a transaction's first change. `place` rises with each commit. `micros` is the time of the
  /// commit, since the start of the day that lies `epoch_days` after 1970-01-01.
  Position(std::uint64_t place, std::int64_t micros, std::int64_t epoch_days = 0);

  void advance() { ++ordinal_; }

  /// Appends the `_ab_cdc_*` members of a record, each with a comma before it.
  void append_members(std::string& out, bool deleted) const;
  /// The same members, as a Truncation has them.
  Json to_json() const;

 private:
  std::uint64_t place_;
  std::uint64_t ordinal_ = 0;
  std::string quoted_time_;
};

/// Declares those fields in a discovered stream, and makes their time its cursor.
void add_log_fields(Stream& stream);

}  // namespace culvert::extract
