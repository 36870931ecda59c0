#pragma once

#include <optional>
#include <string>
#include <vector>

#include "orchestrator/registry/cache.hpp"
#include "orchestrator/registry/listing.hpp"

namespace culvert::orchestrator {

/// What an end's reference stands for. It is found in two steps, because a registry's entry is
/// enough for `spec` and `init`.
class Recipe {
 public:
  /// `folder` is the connection's. With `renews`, the cache and the lock are passed over.
  Recipe(const Endpoint& endpoint, std::string folder, Home& home, bool renews = false);

  /// Of an end from a registry.
  const std::optional<Listing>& listing() const { return listing_; }
  bool renews() const { return renews_; }
  /// Null unless it is known without running the connector.
  Json spec();
  /// The manifest and its components, or none. Throws an Error if they differ from the lock.
  const Files& manifest_files();

 private:
  Files fetch_manifest();

  const Endpoint& endpoint_;
  std::string folder_;
  Home& home_;
  bool renews_;
  std::optional<Listing> listing_;
  std::optional<Files> manifest_files_;
};

}  // namespace culvert::orchestrator
