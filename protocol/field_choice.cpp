#include "protocol/field_choice.hpp"

#include <algorithm>
#include <iterator>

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
          as_set(options.absent), options.hash_key_id,      options.derivation};
}

std::vector<FieldPath> FieldChoice::paths_named(const std::string& name) const {
  std::set<FieldPath> known;
  for (const FieldPath& field : fields) known.insert(derivation.source_path(field));
  for (const auto& entry : derivation.declared) known.insert(entry.first);
  std::erase_if(known, [&](const FieldPath& path) { return join(path, ".") != name; });
  if (known.empty()) known = {{name}, split(name, '.')};
  return {known.begin(), known.end()};
}

FieldPath FieldChoice::stored_path(const FieldPath& in_source) const {
  // An undeclared field moves with the object that holds it.
  for (FieldPath outer = in_source; !outer.empty(); outer.pop_back()) {
    if (!derivation.moved.contains(outer)) continue;
    FieldPath path = derivation.stored_path(outer);
    if (!path.empty())
      path.insert(path.end(), in_source.begin() + std::ssize(outer), in_source.end());
    return path;
  }
  return in_source;
}

std::vector<FieldPath> FieldChoice::withhold(const FieldPath& in_source) {
  std::set<FieldPath> stored;
  const auto is_inside = [&](const FieldPath& path) {
    return is_within(derivation.source_path(path), in_source);
  };
  std::ranges::copy_if(fields, std::inserter(stored, stored.end()), is_inside);
  // Another field may have been renamed to its name.
  if (FieldPath own = stored_path(in_source); !own.empty() && !fields.contains(own))
    stored.insert(std::move(own));

  std::erase_if(fields, is_inside);
  std::erase_if(hashed, is_inside);
  const auto starts_inside = [&](const auto& entry) { return is_within(entry.first, in_source); };
  std::erase_if(derivation.declared, starts_inside);
  std::erase_if(derivation.moved, starts_inside);
  withheld.insert(in_source);
  return {stored.begin(), stored.end()};
}

FieldPath FieldChoice::successor(const FieldPath& field, const FieldChoice& next) const {
  const FieldPath in_source = derivation.source_path(field);
  if (next.withholds(in_source)) return {};
  return next.derivation.declared.contains(in_source) ? next.derivation.stored_path(in_source)
                                                      : field;
}

std::string FieldChoice::conflict_with(const FieldChoice& next) const {
  std::vector<std::pair<std::string, std::string>> differing;
  std::ranges::set_symmetric_difference(derivation.digests, next.derivation.digests,
                                        std::back_inserter(differing));
  if (!differing.empty()) return fmt::format("its `{}` changed", differing[0].first);
  for (const FieldPath& field : fields) {
    const auto now = [&](const std::string& what) {
      return fmt::format("its stored field '{}' is {}", join(field, "."), what);
    };
    const FieldPath in_source = derivation.source_path(field);
    if (withholds(in_source)) continue;
    if (next.withholds(in_source)) return now("now excluded");
    if (const FieldPath path = successor(field, next); path != field) {
      return now(path.empty() ? "now flattened" : "now named '" + join(path, ".") + "'");
    }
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
          json["hash_key_id"].text(),         Derivation::from_json(json["derivation"])};
}

Json FieldChoice::to_json() const {
  Json json = Json::object({{"withheld", path_set_to_json(withheld)},
                            {"hashed", path_set_to_json(hashed)},
                            {"hash_key_id", hash_key_id},
                            {"fields", path_set_to_json(fields)}});
  if (!absent.empty()) json.set("absent", path_set_to_json(absent));
  if (Json derived = derivation.to_json(); !derived.is_null())
    json.set("derivation", std::move(derived));
  return json;
}

std::set<FieldPath> path_set_from_json(const Json& json) { return as_set(paths_from_json(json)); }

Json path_set_to_json(const std::set<FieldPath>& paths) {
  return paths_to_json({paths.begin(), paths.end()});
}

}  // namespace culvert
