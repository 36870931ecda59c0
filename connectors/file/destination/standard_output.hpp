#pragma once

// The path "-". A connector's own standard output carries the protocol, so each record goes back to
// the orchestrator, which prints it.

#include "connectors/sdk/emitter.hpp"
#include "connectors/sdk/message_reader.hpp"

namespace culvert::file {

/// Throws a configuration Error if it is, and another setting says how to write a file.
bool is_standard_output(const Json& config);
Inspection inspect_standard_output(const ConfiguredCatalog& catalog);
void send_back(const ConfiguredCatalog& catalog, MessageReader& input, Emitter& out);

}  // namespace culvert::file
