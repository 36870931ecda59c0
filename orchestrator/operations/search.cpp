#include "orchestrator/operations/search.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "orchestrator/connection/bundled.hpp"
#include "orchestrator/launch/programs.hpp"
#include "orchestrator/registry/airbyte_registry.hpp"
#include "orchestrator/registry/meltano_hub.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

/// Those that are installed.
std::vector<Listing> bundled_connectors() {
  std::vector<BundledConnector> known = bundled_databases();
  known.push_back({std::string(connector_of_files), "CSV, JSON and Excel files"});
  std::vector<Listing> listings;
  for (const BundledConnector& each : known) {
    for (const Role role : {Role::source, Role::destination}) {
      if (!has_bundled(each.name, role)) continue;
      listings.push_back({.end = "connector:" + each.name,
                          .role = role,
                          .title = each.description,
                          .version = CULVERT_VERSION,
                          .runtime = Runtime::bundled});
    }
  }
  return listings;
}

std::string name_of(const Listing& listing) {
  return listing.end.substr(listing.end.find(':') + 1);
}

}  // namespace

Search search_connectors(const std::string& word, Home& home) {
  Search search{bundled_connectors()};
  const auto add = [&](auto registry) {
    try {
      std::vector<Listing> listed = registry.list();
      std::ranges::stable_sort(listed, {}, &Listing::end);
      std::ranges::move(listed, std::back_inserter(search.connectors));
    } catch (const Error& error) {
      search.failures.push_back(error);
    }
  };
  add(AirbyteRegistry(home));
  add(MeltanoHub(home));

  std::set<std::string> names;
  for (const Listing& listing : search.connectors) names.insert(name_of(listing));
  std::erase_if(search.connectors, [&](const Listing& listing) {
    return fold_case(listing.end + " " + listing.title).find(fold_case(word)) == std::string::npos;
  });
  if (search.connectors.empty()) search.advice = nearest_names(word, {names.begin(), names.end()});
  return search;
}

}  // namespace culvert::orchestrator
