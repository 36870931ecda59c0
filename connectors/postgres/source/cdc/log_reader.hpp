#pragma once

#include <functional>
#include <vector>

#include "connectors/postgres/source/cdc/captured_stream.hpp"
#include "connectors/postgres/source/cdc/shared_state.hpp"

namespace culvert::postgres_source::cdc {

struct LogRead {
  Lsn target = 0;  ///< Where to stop.
  Lsn offset = 0;  ///< See SharedState.
  /// The saved marker, which is reset when the read gets to its place.
  std::optional<Marker>& awaited;
  std::function<void()> checkpoint;  ///< Called at intervals, between transactions.
};

/// Emits the changes that `log` carries, until every one of `streams` is current to the target.
void read_log(postgres::Connection& log, const LogRead& read,
              const std::vector<CapturedStream*>& streams, TypeCatalog& types, Emitter& out);

}  // namespace culvert::postgres_source::cdc
