#include "protocol/derivation.hpp"

#include <algorithm>

namespace culvert {

FieldPath Derivation::stored_path(const FieldPath& in_source) const {
  const auto found = moved.find(in_source);
  return found == moved.end() ? in_source : found->second;
}

FieldPath Derivation::source_path(const FieldPath& stored) const {
  const auto found =
      std::ranges::find_if(moved, [&](const auto& entry) { return entry.second == stored; });
  return found == moved.end() || stored.empty() ? stored : found->first;
}

Derivation Derivation::from_json(const Json& json) {
  Derivation derivation{.is_sample = json["sample"].boolean()};
  for (const Json& pair : json["declared"].items()) {
    if (pair.items().size() != 2) continue;
    derivation.declared[pair.items()[0].texts()] = pair.items()[1].text();
  }
  for (const Json& pair : json["moved"].items()) {
    if (pair.items().size() != 2) continue;
    derivation.moved[pair.items()[0].texts()] = pair.items()[1].texts();
  }
  for (const auto& [setting, digest] : json["digests"].members()) {
    derivation.digests[setting] = digest.text();
  }
  return derivation;
}

Json Derivation::to_json() const {
  Json json;
  for (const auto& [path, type] : declared)
    json.at("declared").push_back(Json::array({path, type}));
  for (const auto& [from, to] : moved) json.at("moved").push_back(Json::array({from, to}));
  for (const auto& [setting, digest] : digests) json.at("digests").set(setting, digest);
  if (is_sample) json.set("sample", true);
  return json;
}

}  // namespace culvert
