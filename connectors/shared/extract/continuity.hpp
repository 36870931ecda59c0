#pragma once

#include <functional>
#include <string>

#include "connectors/shared/extract/database.hpp"
#include "connectors/shared/extract/standing_warnings.hpp"
#include "connectors/shared/extract/ties.hpp"

namespace culvert::extract {

/// Checks what a cursor takes for granted: that this is the table which was read before, and that
/// the rows behind the cursor are still as they were sent. Where not, it gives standing warnings.
class Continuity {
 public:
  /// `state` is the stream's saved state, or null. All arguments must outlive it.
  Continuity(const ConfiguredStream& stream, const Table& table, Database& database,
             const Json& state, Emitter& out);

  /// `has_old_values` says whether any row that the cursor has passed has a value in that column.
  /// `has_gone_back` says whether no row reaches the saved value, as after a restore.
  void check_columns(const Ties& saved,
                     const std::function<bool(const SourceColumn&)>& has_old_values,
                     const std::function<bool()>& has_gone_back);
  /// `found_sent_row` says whether a row at the saved value is exactly one that was sent.
  void check_source(bool found_sent_row);

  /// Adds what the next run's checks need.
  void add_to(Json& state) const;

 private:
  const ConfiguredStream& stream_;
  const Table& table_;
  Database& database_;
  Identity identity_;
  const Json& state_;
  StandingWarnings warnings_;
  Json columns_;
};

}  // namespace culvert::extract
