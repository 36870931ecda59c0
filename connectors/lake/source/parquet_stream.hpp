// A dataset of Parquet files as a stream.

#pragma once

#include "connectors/lake/source/listing.hpp"
#include "connectors/sdk/emitter.hpp"

namespace culvert::lake {

/// It opens only the files that the destination's state does not know.
Stream discover_parquet(const Store& store, const Dataset& dataset, const Inspection& destination,
                        bool is_only_one, Emitter& out);

void read_parquet(const Store& store, const Dataset& dataset, const ConfiguredStream& stream,
                  const Json& state, Emitter& out);

}  // namespace culvert::lake
