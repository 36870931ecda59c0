#pragma once

#include <functional>
#include <vector>

#include "connectors/postgres/source/cdc/captured_stream.hpp"

namespace culvert::postgres_source::cdc {

/// Emits the changes that `log` carries, until every one of `streams` is current to `target`.
/// `checkpoint` is called at intervals, between transactions.
void read_log(postgres::Connection& log, Lsn target, const std::vector<CapturedStream*>& streams,
              TypeCatalog& types, Emitter& out, const std::function<void()>& checkpoint);

}  // namespace culvert::postgres_source::cdc
