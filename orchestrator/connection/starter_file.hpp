#pragma once

#include <string>
#include <vector>

#include "orchestrator/connection/connection.hpp"
#include "orchestrator/registry/listing.hpp"
#include "protocol/catalog.hpp"

namespace culvert::orchestrator {

struct StarterFile {
  std::string text;
  std::vector<std::string> variables;  ///< Those that stand in for secrets.
  int blanks = 0;                      ///< Required settings that the user must fill in.
};

struct StarterEnd {
  Endpoint endpoint;
  std::string short_form;
  Json spec;  ///< Of a third-party connector, if it is known.
  std::optional<Listing> listing;
};

/// A commented connection file. The source cannot be `discovered` while it lacks settings.
StarterFile starter_file(const std::string& name, const StarterEnd& source,
                         const StarterEnd& destination, const std::optional<Catalog>& discovered);

}  // namespace culvert::orchestrator
