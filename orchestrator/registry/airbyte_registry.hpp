#pragma once

#include <optional>
#include <string>
#include <vector>

#include "orchestrator/registry/registry.hpp"

namespace culvert::orchestrator {

inline constexpr const char* manifest_file = "manifest.yaml";
inline constexpr const char* components_archive = "components.zip";

class AirbyteRegistry {
 public:
  explicit AirbyteRegistry(Home& home, bool renews = false);

  std::vector<Listing> list();
  /// `reference` is NAME or NAME@VERSION. Throws a configuration Error if there is no such
  /// connector.
  Listing find(const std::string& reference, Role role);
  /// Its manifest, and its components if it has any. None if the registry has no manifest.
  Files fetch_manifest(const Listing& listing) const;
  /// The connector that Airbyte no longer publishes as this package, if the cached index shows one.
  std::optional<Listing> successor_of(const std::string& package) const;

 private:
  Json index();
  Json fetch_entry(const std::string& name, const std::string& version, Role role);

  Registry registry_;
};

/// Orders versions such as 5.15.22 by their numbers.
bool is_earlier_version(const std::string& left, const std::string& right);

}  // namespace culvert::orchestrator
