#pragma once

#include <compare>
#include <optional>
#include <string>

#include "protocol/json.hpp"

namespace culvert {

/// A stream's identity. An empty namespace is the same as none.
struct StreamId {
  std::string name;
  std::string space;  ///< The namespace.

  auto operator<=>(const StreamId&) const = default;

  /// "namespace.name", or "name".
  std::string label() const { return space.empty() ? name : space + "." + name; }

  /// From and to any object with "name" and "namespace".
  static StreamId from_json(const Json& json) {
    return {json["name"].text(), json["namespace"].text()};
  }
  Json to_json() const {
    Json json = Json::object({{"name", name}});
    if (!space.empty()) json.set("namespace", space);
    return json;
  }
};

}  // namespace culvert
