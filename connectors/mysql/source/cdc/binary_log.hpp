#pragma once

#include "connectors/mysql/server.hpp"
#include "connectors/sdk/emitter.hpp"

namespace culvert::mysql_source::cdc {

/// `read` with `replication: cdc`, for a catalog with at least one incremental stream. It changes
/// nothing in the server, which keeps its log for as long as its own settings say.
void read(const mysql::Server& server, const ConfiguredCatalog& catalog, const SavedState& state,
          Emitter& out);

}  // namespace culvert::mysql_source::cdc
