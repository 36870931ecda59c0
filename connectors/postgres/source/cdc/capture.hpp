#pragma once

#include "connectors/postgres/source/cdc/setup.hpp"

namespace culvert::postgres_source::cdc {

/// `read` with `replication: cdc`, for a catalog with at least one incremental stream.
/// `state` is taken to be committed, so the slot is confirmed up to it, and never further.
void read(postgres::Connection& connection, const Settings& settings,
          const ConfiguredCatalog& catalog, const SavedState& state, Emitter& out);

/// `read` with the action `remove`. The publication stays, because connections may share it.
void remove_slot(postgres::Connection& connection, const Settings& settings,
                 const RunOptions& options, const SavedState& state, Emitter& out);

}  // namespace culvert::postgres_source::cdc
