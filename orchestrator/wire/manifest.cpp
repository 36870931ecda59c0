#include "orchestrator/wire/manifest.hpp"

#include <algorithm>
#include <functional>

#include "orchestrator/connection/yaml.hpp"
#include "protocol/schema.hpp"

namespace culvert::orchestrator {
namespace {

/// Ends a cycle of references; real manifests nest two or three.
constexpr int max_reference_depth = 8;

/// In a manifest, a reference is a string that starts with "#/", bare or under "$ref".
Json resolved(Json value, const Json& manifest, int depth) {
  const std::string reference = (value.is_object() ? value["$ref"] : value).text();
  for (auto& member : value.members()) {
    if (member.first != "$ref") member.second = resolved(member.second, manifest, depth);
  }
  for (Json& item : value.items()) item = resolved(item, manifest, depth);
  if (!reference.starts_with("#/") || depth == max_reference_depth) return value;
  Json target = resolved(resolve_reference(manifest, reference), manifest, depth + 1);
  value.erase("$ref");
  target.merge(value);
  return target.is_null() ? value : target;
}

}  // namespace

Json manifest_spec(const std::string& text, const std::string& path) {
  // As the CDK reads it.
  const Json manifest = parse_yaml(text, path, RepeatedKeys::last_counts).to_json();
  if (!manifest.contains("streams") && !manifest.contains("dynamic_streams")) {
    throw Error(ErrorKind::configuration, "{} is not a low-code manifest: it has no `streams`",
                path);
  }
  const Json settings = resolved(manifest["spec"], manifest, 0)["connection_specification"];
  return Json::object({{"connectionSpecification",
                        settings.is_object() ? settings : Json::object({{"type", "object"}})}});
}

bool names_code(const std::string& text, const std::string& path) {
  const std::function<bool(const YamlNode&)> has_class = [&](const YamlNode& node) {
    // In a schema, a field may have that name.
    return (node.key == "class_name" &&
            (node.value.is_string() || node.to_json().contains("$ref"))) ||
           std::ranges::any_of(node.children, has_class);
  };
  return has_class(parse_yaml(text, path, RepeatedKeys::last_counts));
}

}  // namespace culvert::orchestrator
