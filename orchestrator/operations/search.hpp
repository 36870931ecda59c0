#pragma once

#include <string>
#include <vector>

#include "orchestrator/registry/listing.hpp"
#include "orchestrator/store/home.hpp"

namespace culvert::orchestrator {

struct Search {
  std::vector<Listing> connectors;
  std::vector<Error> failures;  ///< Of registries, whose connectors are missing.
  std::string advice;           ///< If nothing was found.
};

/// The bundled connectors and those of both registries that have `word` in their name or title.
Search search_connectors(const std::string& word, Home& home);

}  // namespace culvert::orchestrator
