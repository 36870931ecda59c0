#include "protocol/field_choice.hpp"

#include <algorithm>

#include "protocol/text.hpp"

namespace culvert {
namespace {

std::set<FieldPath> as_set(const std::vector<FieldPath>& paths) {
  return {paths.begin(), paths.end()};
}

}  // namespace

FieldChoice FieldChoice::of(const ConfiguredStream& stream, const Field& schema) {
  const StreamOptions& options = stream.options;
  return {as_set(schema.paths()), as_set(options.withheld), as_set(options.hashed),
          as_set(options.absent), options.hash_key_id};
}

std::string FieldChoice::conflict_with(const FieldChoice& next) const {
  for (const FieldPath& field : fields) {
    const auto now = [&](const char* what) {
      return fmt::format("its stored field '{}' is {}", join(field, "."), what);
    };
    if (next.withholds(field) && !withholds(field)) return now("now excluded");
    if (!next.fields.contains(field)) continue;
    if (hashed.contains(field) != next.hashed.contains(field)) {
      return now(hashed.contains(field) ? "no longer hashed" : "now hashed");
    }
    if (hashed.contains(field) && hash_key_id != next.hash_key_id) {
      return "its `hash_secret` changed";
    }
  }
  return "";
}

bool FieldChoice::withholds(const FieldPath& field) const {
  FieldPath start;
  return std::ranges::any_of(field, [&](const std::string& step) {
    start.push_back(step);
    return withheld.contains(start);
  });
}

FieldChoice FieldChoice::from_json(const Json& json) {
  return {path_set_from_json(json["fields"]), path_set_from_json(json["withheld"]),
          path_set_from_json(json["hashed"]), path_set_from_json(json["absent"]),
          json["hash_key_id"].text()};
}

Json FieldChoice::to_json() const {
  Json json = Json::object({{"withheld", path_set_to_json(withheld)},
                            {"hashed", path_set_to_json(hashed)},
                            {"hash_key_id", hash_key_id},
                            {"fields", path_set_to_json(fields)}});
  if (!absent.empty()) json.set("absent", path_set_to_json(absent));
  return json;
}

std::set<FieldPath> path_set_from_json(const Json& json) { return as_set(paths_from_json(json)); }

Json path_set_to_json(const std::set<FieldPath>& paths) {
  return paths_to_json({paths.begin(), paths.end()});
}

}  // namespace culvert
