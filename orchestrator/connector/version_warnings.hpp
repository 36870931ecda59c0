#pragma once

#include <optional>

#include "orchestrator/connector/warning_log.hpp"
#include "orchestrator/registry/listing.hpp"
#include "orchestrator/store/home.hpp"

namespace culvert::orchestrator {

/// Warns of a package that its makers have left behind, and of each breaking change since the
/// version that the end last synced with. It needs no network.
void warn_of_versions(const Connection& connection, const Endpoint& endpoint,
                      const std::optional<Listing>& listing, Home& home, WarningLog& warnings);
void warn_of_breaking_changes(const Listing& listing, const std::string& old_version,
                              WarningLog& warnings);

/// After a sync that succeeded.
void note_version_in_use(const Connection& connection, const Listing& listing, Home& home);

}  // namespace culvert::orchestrator
