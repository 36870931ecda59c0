#include "orchestrator/connector/version_warnings.hpp"

#include "orchestrator/events/wording.hpp"
#include "orchestrator/launch/distribution.hpp"
#include "orchestrator/registry/airbyte_registry.hpp"

namespace culvert::orchestrator {
namespace {

std::string key_of(const Connection& connection, const Listing& listing) {
  return fmt::format("in use by {} as {}: {}", connection.name, role_names[listing.role],
                     listing.end);
}

std::string version_in_use(const Connection& connection, const Listing& listing, Home& home) {
  const auto entry = Cache(home).find(key_of(connection, listing));
  return entry ? entry->files.at("version") : "";
}

}  // namespace

void warn_of_versions(const Connection& connection, const Endpoint& endpoint,
                      const std::optional<Listing>& listing, Home& home, WarningLog& warnings) {
  if (listing)
    warn_of_breaking_changes(*listing, version_in_use(connection, *listing, home), warnings);
  const std::string package = normalized_name(endpoint.reference);
  if (endpoint.kind != ConnectorKind::pypi || !package.starts_with("airbyte-")) return;
  if (const std::optional<Listing> current = AirbyteRegistry(home).successor_of(package)) {
    warnings.add(
        WarningCode::frozen_package,
        fmt::format("Airbyte no longer publishes the package {}, so it is an old copy. The "
                    "connector is now at {}, as {}",
                    package, current->version, current->end));
  }
}

void warn_of_breaking_changes(const Listing& listing, const std::string& old_version,
                              WarningLog& warnings) {
  for (const auto& [version, message, guide] : listing.breaking_changes) {
    if (old_version.empty() || !is_earlier_version(old_version, version) ||
        is_earlier_version(listing.version, version)) {
      continue;
    }
    warnings.add(WarningCode::breaking_change,
                 fmt::format("{0} goes from {1} to {2}, and {3} has a breaking change: {4} {5}To "
                             "stay, pin {0}@{1}",
                             listing.end, old_version, listing.version, version,
                             plain_text(message), guide.empty() ? "" : "See " + guide + ". "));
  }
}

void note_version_in_use(const Connection& connection, const Listing& listing, Home& home) {
  if (version_in_use(connection, listing, home) == listing.version) return;
  Cache(home).store(key_of(connection, listing), {{"version", listing.version}});
}

}  // namespace culvert::orchestrator
