#pragma once

#include <string>
#include <vector>

#include "orchestrator/registry/registry.hpp"

namespace culvert::orchestrator {

/// In a spec from the Hub: lists of dotted settings, any one of which is enough to connect.
inline constexpr const char* setting_groups_key = "setting_groups";

class MeltanoHub {
 public:
  explicit MeltanoHub(Home& home, bool renews = false);

  /// One for each variant, with just what the index says.
  std::vector<Listing> list();
  /// `reference` is NAME or NAME--VARIANT. Throws a configuration Error if there is no such plugin.
  Listing find(const std::string& reference, Role role);

 private:
  Json index(Role role);
  Json fetch_definition(const std::string& name, std::string variant, Role role);

  Registry registry_;
};

}  // namespace culvert::orchestrator
