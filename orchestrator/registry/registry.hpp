#pragma once

#include <functional>
#include <optional>
#include <string>

#include "orchestrator/registry/cache.hpp"
#include "orchestrator/registry/listing.hpp"

namespace culvert::orchestrator {

/// A public registry or its mirror, behind the cache. What is known by name stays as it was first
/// fetched, so that no run changes its connector unasked. Only an index grows stale.
class Registry {
 public:
  struct Address {
    const char* title;
    const char* variable;  ///< Names a mirror.
    const char* url;
  };
  /// Says what is wrong with a document; empty if nothing is.
  using Flaw = std::function<std::string(const Json&)>;

  /// With `renews`, it fetches again what it has.
  Registry(const Address& address, Home& home, bool renews);

  /// Fetched again after a day. If that fails, the old one serves.
  Json index(const std::string& path, const Flaw& flaw);
  /// Without the network.
  std::optional<Json> cached_index(const std::string& path) const;
  /// Empty if the registry has none.
  std::optional<Json> fetch_json(const std::string& path, const Flaw& flaw) const;
  std::string location_of(const std::string& path) const { return base_ + path; }
  /// What `fetch` gave the first time. A key that ends in "@" or "--" leaves the version open, and
  /// is never renewed in the cache, because connections without a lock depend on it.
  Json keep(const std::string& key, const std::function<Json()>& fetch);

 private:
  Json parse(const std::string& text, const std::string& path, const Flaw& flaw) const;

  Address address_;
  Cache cache_;
  bool renews_;
  std::string base_;
};

/// Whether a name from a user or a registry can be a step of a URL or a path.
bool is_plain_name(std::string_view name);
/// " Did you mean 'a', 'b' or 'c'?", or how to search.
std::string nearest_names(const std::string& name, std::vector<std::string> names);

}  // namespace culvert::orchestrator
