#include "orchestrator/registry/meltano_hub.hpp"

#include <algorithm>
#include <map>

#include "orchestrator/events/secrets.hpp"
#include "orchestrator/wire/singer.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

constexpr Registry::Address address{"Meltano Hub", "CULVERT_MELTANO_HUB",
                                    "https://hub.meltano.com/meltano/api/v1/plugins/"};

std::string folder_of(Role role) { return role == Role::source ? "extractors/" : "loaders/"; }

Json schema_of_setting(const Json& setting) {
  static const std::map<std::string, const char*> types{
      {"string", "string"},   {"password", "string"}, {"date_iso8601", "string"},
      {"email", "string"},    {"integer", "integer"}, {"decimal", "number"},
      {"boolean", "boolean"}, {"array", "array"},     {"object", "object"}};
  const std::string& kind = setting["kind"].text();
  Json schema = Json::object();
  if (types.contains(kind)) schema.set("type", types.at(kind));
  if (setting["value_post_processor"] == "stringify") schema.set("type", "string");
  if (kind == "date_iso8601") schema.set("format", "date-time");
  if (setting.contains("label")) schema.set("title", setting["label"]);
  if (setting.contains("description")) schema.set("description", setting["description"]);
  // The Hub leaves some unmarked.
  const std::string& name = setting["name"].text();
  const bool seems_secret = (kind.empty() || kind == "string" || kind == "array") &&
                            (names_secrets(name) || name.ends_with("sqlalchemy_url"));
  if (setting["sensitive"].boolean() || kind == "password" || kind == "oauth" || seems_secret) {
    schema.set("airbyte_secret", true);
  }
  // They are only shown: a plugin may have gained options since the Hub described it.
  for (const Json& option : setting["options"].items()) {
    schema.at("examples").push_back(option["value"]);
  }
  // A default with a "$" names one of Meltano's own variables.
  const Json& value = setting["value"];
  if (!value.is_null() && value.text().find('$') == std::string::npos) schema.set("default", value);
  return schema;
}

Json spec_of(const Json& definition, Role role) {
  Json settings = Json::object({{"type", "object"}});
  for (const Json& setting : definition["settings"].items()) {
    Json* schema = &settings;
    for (const std::string& step : split(setting["name"].text(), '.')) {
      schema = &schema->set("type", "object").at("properties").at(step);
    }
    schema->merge(schema_of_setting(setting));
  }
  settings.set(setting_groups_key, definition["settings_group_validation"]);
  const Json spec = Json::object({{"connectionSpecification", settings}});
  return role == Role::source ? spec : as_target_spec(spec);
}

Listing to_listing(const Json& definition, Role role) {
  const std::string& name = definition["name"].text();
  const std::string& variant = definition["variant"].text();
  Listing listing{.end = "meltano:" + name,
                  .role = role,
                  .title = definition["label"].text(),
                  .version = variant,
                  .pinned = name + "--" + variant,
                  .runtime = Runtime::pypi,
                  .support = definition["quality"].text(),
                  .documentation = definition["repo"].text(),
                  .spec = spec_of(definition, role),
                  .pip_arguments = split(definition["pip_url"].text(), ' '),
                  .executable = definition["executable"].optional_text().value_or(name),
                  .python_versions = definition["supported_python_versions"].texts()};
  std::erase(listing.pip_arguments, "");
  for (const std::string& rule : definition["select"].texts()) {
    if (rule.starts_with('!') && rule.ends_with(".*")) {
      listing.passed_over.push_back(rule.substr(1, rule.size() - 3));
    }
  }
  return listing;
}

}  // namespace

MeltanoHub::MeltanoHub(Home& home, bool renews) : registry_(address, home, renews) {}

Json MeltanoHub::index(Role role) {
  return registry_.index(folder_of(role) + "index", [](const Json& json) {
    const auto has_variants = [](const auto& entry) {
      return entry.second["variants"].is_object();
    };
    return std::ranges::any_of(json.members(), has_variants) ? "" : "it lists no plugins";
  });
}

std::vector<Listing> MeltanoHub::list() {
  std::vector<Listing> listings;
  for (const Role role : {Role::source, Role::destination}) {
    const Json plugins = index(role);
    for (const auto& [name, plugin] : plugins.members()) {
      for (const auto& [variant, ignored] : plugin["variants"].members()) {
        const bool is_default = plugin["default_variant"] == variant;
        listings.push_back({.end = "meltano:" + name + (is_default ? "" : "--" + variant),
                            .role = role,
                            .version = variant,
                            .runtime = Runtime::pypi});
      }
    }
  }
  return listings;
}

Listing MeltanoHub::find(const std::string& reference, Role role) {
  if (!is_plain_name(reference)) {
    throw Error(
        ErrorKind::configuration,
        "'meltano:{}' is not of the form meltano:NAME or meltano:NAME--VARIANT. The Hub has "
        "no versions; `culvert install` pins one",
        reference);
  }
  const std::size_t dashes = std::min(reference.find("--"), reference.size());
  const std::string name = reference.substr(0, dashes);
  const std::string variant = reference.substr(std::min(dashes + 2, reference.size()));
  const std::string key = folder_of(role) + name + "--";
  const Json definition =
      registry_.keep(key + variant, [&] { return fetch_definition(name, variant, role); });
  if (variant.empty())
    registry_.keep(key + definition["variant"].text(), [&] { return Json(definition); });
  return to_listing(definition, role);
}

Json MeltanoHub::fetch_definition(const std::string& name, std::string variant, Role role) {
  const auto keys_of = [](const Json& object) {
    std::vector<std::string> keys;
    for (const auto& member : object.members()) keys.push_back(member.first);
    return keys;
  };
  const Json plugins = index(role);
  if (!plugins.contains(name)) {
    throw Error(ErrorKind::configuration, "{} has no {} '{}'.{}", address.title,
                role == Role::source ? "tap" : "target", name,
                nearest_names(name, keys_of(plugins)));
  }
  if (variant.empty()) variant = plugins[name]["default_variant"].text();
  const std::string path = fmt::format("{}{}--{}", folder_of(role), name, variant);
  std::optional<Json> definition;
  if (plugins[name]["variants"].contains(variant) && is_plain_name(variant)) {
    definition = registry_.fetch_json(path, [](const Json& json) {
      return trim(json["pip_url"].text()).empty() ? "it has no pip_url" : "";
    });
  }
  if (definition) return definition->set("name", name).set("variant", variant);
  throw Error(ErrorKind::configuration, "{} has no variant '{}' of {}.{}", address.title, variant,
              name, did_you_mean(variant, keys_of(plugins[name]["variants"])));
}

}  // namespace culvert::orchestrator
