#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "connectors/postgres/source/cdc/pgoutput.hpp"
#include "connectors/postgres/source/cdc/position.hpp"
#include "protocol/json.hpp"

namespace culvert::postgres_source::cdc {

/// An empty transaction that a run commits at or after the position which it saves. If the next run
/// finds it in the log, the server still has the history that was read. One that was restored, or
/// that took over before it had everything, has other transactions at the same positions.
struct Marker {
  Lsn start = 0;  ///< It commits between these two positions,
  Lsn end = 0;
  std::int64_t earliest_micros = 0;  ///< and these two times.
  std::int64_t latest_micros = 0;
  std::uint32_t transaction = 0;

  bool is(const pgoutput::Begin& begin) const;
};

/// The part of the GLOBAL state that belongs to no one stream. Pure.
struct SharedState {
  std::string slot;
  std::optional<Marker> marker;
  /// Added to the LSN in every record's position. It is 0 unless the server's log has gone back,
  /// and then keeps new versions after the stored ones.
  Lsn offset = 0;
  Lsn reached = 0;  ///< With the offset. No record has had a later position.

  /// Makes the positions from `lsn` on later than all that were sent.
  void continue_at(Lsn lsn);

  /// Throws a configuration Error for the state of a later release.
  static SharedState from_json(const Json& json);
  Json to_json() const;
};

}  // namespace culvert::postgres_source::cdc
