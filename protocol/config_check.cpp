#include "protocol/config_check.hpp"

#include <algorithm>

#include "protocol/decimal.hpp"
#include "protocol/error.hpp"
#include "protocol/extensions.hpp"
#include "protocol/text.hpp"

namespace culvert {
namespace {

std::string child_path(const std::string& path, const std::string& key) {
  return path.empty() ? key : path + "." + key;
}

bool has_type(const Json& value, const std::string& type) {
  switch (value.kind()) {
    case JsonKind::null: return type == "null";
    case JsonKind::boolean: return type == "boolean";
    case JsonKind::number:
      return type == "number" || (type == "integer" && Json(value.integer()) == value);
    case JsonKind::string: return type == "string";
    case JsonKind::array: return type == "array";
    case JsonKind::object: return type == "object";
  }
  return false;
}

/// The same scalar, spelt as a string or without quotes.
Json respelt(const Json& value) {
  if (value.is_number() || value.is_boolean()) return value.text();
  if (value.text() == "true" || value.text() == "false") return value.text() == "true";
  return is_json_number(value.text()) ? Json::number(value.text()) : value;
}

class Checker {
 public:
  Checker(bool refuse_unknown, bool completes)
      : refuse_unknown_(refuse_unknown), completes_(completes) {}

  void check(Json& value, const Json& schema, const std::string& path) const {
    check_type(value, schema, path);
    check_choices(value, schema, path);
    if (value.is_object()) check_members(value, schema, path);
    for (Json& item : value.items()) {
      // In a list of texts, YAML's null can only have meant the word.
      if (item.is_null() && schema["items"]["type"] == "string") item = "null";
      check(item, schema["items"], path + "[]");
    }
    for (const char* keyword : {"oneOf", "anyOf"}) check_branches(value, schema[keyword], path);
  }

 private:
  static void check_type(Json& value, const Json& schema, const std::string& path) {
    std::vector<std::string> types = schema["type"].texts();
    if (schema["type"].is_string()) types = {schema["type"].text()};
    const auto fits = [&](const Json& candidate) {
      return std::ranges::any_of(types,
                                 [&](const auto& type) { return has_type(candidate, type); });
    };
    if (types.empty() || fits(value)) return;
    if (!fits(respelt(value))) {
      throw Error(ErrorKind::configuration, "{} must be of type {}",
                  path.empty() ? "the config" : "the setting '" + path + "'", one_of(types));
    }
    value = respelt(value);
  }

  static void check_choices(const Json& value, const Json& schema, const std::string& path) {
    std::vector<Json> choices = schema["enum"].items();
    if (schema.contains("const")) choices = {schema["const"]};
    if (choices.empty() || std::ranges::count(choices, value) > 0) return;
    std::vector<std::string> names;
    for (const Json& choice : choices) names.push_back(choice.dump());
    throw Error(ErrorKind::configuration, "the setting '{}' must be {}", path, one_of(names));
  }

  void check_members(Json& value, const Json& schema, const std::string& path) const {
    const Json& properties = schema["properties"];
    if (completes_) complete(value, schema);
    for (auto& [key, member] : value.members()) {
      if (!properties.contains(key) && refuse_unknown_ && schema["additionalProperties"] == false) {
        std::vector<std::string> known;
        for (const auto& property : properties.members()) known.push_back(property.first);
        throw Error(ErrorKind::configuration, "there is no setting '{}'.{}", child_path(path, key),
                    did_you_mean(key, known));
      }
      if (member.is_null()) continue;
      check(member, properties.contains(key) ? properties[key] : schema["additionalProperties"],
            child_path(path, key));
    }
    for (const std::string& key : schema["required"].texts()) {
      if (!value[key].is_null()) continue;
      // Airbyte's own forms fill in defaults, so connectors count on a required one being there.
      if (properties[key]["default"].is_null()) {
        throw Error(ErrorKind::configuration, "the setting '{}' is required",
                    child_path(path, key));
      }
      value.set(key, properties[key]["default"]);
    }
  }

  void complete(Json& value, const Json& schema) const {
    const Json& properties = schema["properties"];
    std::erase_if(value.members(), [&](const Json::Member& member) {
      return member.second.is_null() && properties.contains(member.first);
    });
    for (const auto& [key, setting] : properties.members()) {
      if (value.contains(key)) continue;
      Json filling = setting[setting.contains("const") ? "const" : "default"];
      if (filling.is_null() && setting["type"] == "object" && !setting.contains("oneOf") &&
          std::ranges::count(schema["required"].texts(), key) > 0) {
        value.set(key, Json::object());
      }
      // Some specs have a default that they would refuse.
      if (std::vector<std::string> faults;
          !filling.is_null() && try_branch(filling, setting, key, faults)) {
        value.set(key, std::move(filling));
      }
    }
  }

  void check_branches(Json& value, const Json& branches, const std::string& path) const {
    if (completes_) add_constant(value, branches, path);
    std::vector<std::string> faults;
    for (const Json& branch : branches.items()) {
      if (!is_ruled_out(value, branch) && try_branch(value, branch, path, faults)) return;
    }
    if (faults.empty()) {
      for (const Json& branch : branches.items()) {
        if (try_branch(value, branch, path, faults)) return;
      }
    }
    if (!faults.empty()) throw Error(ErrorKind::configuration, "{}", join(faults, "; or "));
  }

  /// Where the user has not named a branch, their other settings must point to just one. Otherwise
  /// the first would do, which often is the one without encryption.
  static void add_constant(Json& value, const Json& branches, const std::string& path) {
    if (!value.is_object() || branches.items().size() < 2) return;
    std::vector<std::string> all;
    std::vector<Json::Member> fitting;
    for (const Json& branch : branches.items()) {
      const Json& properties = branch["properties"];
      const auto named = std::ranges::find_if(
          properties.members(),
          [](const Json::Member& property) { return !constant_of(property.second).is_null(); });
      if (named == properties.members().end() || value.contains(named->first)) return;
      const Json& constant = constant_of(named->second);
      all.push_back(fmt::format("`{}: {}`", named->first, constant.text()));
      const auto is_declared = [&](const Json::Member& given) {
        return properties.contains(given.first);
      };
      if (std::ranges::all_of(value.members(), is_declared))
        fitting.emplace_back(named->first, constant);
    }
    if (fitting.size() != 1)
      throw Error(ErrorKind::configuration, "the setting '{}' needs {}", path, one_of(all));
    value.set(fitting[0].first, fitting[0].second);
  }

  /// Whether a constant such as "auth_type" shows that the user meant another branch.
  static bool is_ruled_out(const Json& value, const Json& branch) {
    return std::ranges::any_of(branch["properties"].members(), [&](const Json::Member& property) {
      return property.second.contains("const") && value.contains(property.first) &&
             value[property.first] != property.second["const"];
    });
  }

  bool try_branch(Json& value, const Json& branch, const std::string& path,
                  std::vector<std::string>& faults) const {
    try {
      Json candidate = value;
      check(candidate, branch, path);
      value = std::move(candidate);
      return true;
    } catch (const Error& error) {
      if (std::ranges::count(faults, error.what()) == 0) faults.emplace_back(error.what());
      return false;
    }
  }

  bool refuse_unknown_;
  bool completes_;
};

/// Shows `visit` each scalar of a config that its schema marks as secret.
class SecretFinder {
 public:
  SecretFinder(const Json& spec, std::function<void(Json&)> visit)
      : root_(spec["connectionSpecification"]), visit_(std::move(visit)) {}

  void search(Json& config) const { search(config, root_, false, 0); }

 private:
  /// Of references in a row, which may form a circle.
  static constexpr int max_hops = 8;

  void search(Json& value, const Json& schema, bool secret, int hops) const {
    // "secret" and "writeOnly" are the marks of Singer's SDK.
    secret = secret || schema["airbyte_secret"].boolean() || schema["secret"].boolean() ||
             schema["writeOnly"].boolean();
    if (secret && (value.is_string() || value.is_number())) return visit_(value);
    const Json& properties = schema["properties"];
    for (auto& [key, member] : value.members()) {
      search(member, properties.contains(key) ? properties[key] : schema["additionalProperties"],
             secret, 0);
    }
    for (Json& item : value.items()) search(item, schema["items"], secret, 0);
    for (const char* keyword : {"oneOf", "anyOf", "allOf"}) {
      for (const Json& branch : schema[keyword].items()) search(value, branch, false, hops);
    }
    if (const std::string& pointer = schema["$ref"].text();
        pointer.starts_with("#/") && hops < max_hops) {
      const Json* target = &root_;
      for (const std::string& step : split(pointer.substr(2), '/')) target = &(*target)[step];
      search(value, *target, false, hops + 1);
    }
  }

  const Json& root_;
  std::function<void(Json&)> visit_;
};

}  // namespace

Json checked_config(Json config, const Json& spec) {
  // Many older connectors forbid additional properties and yet read some, so only a spec written
  // with Culvert in mind is taken at its word.
  Checker(spec.contains(extension_key), false).check(config, spec["connectionSpecification"], "");
  return config;
}

const Json& constant_of(const Json& schema) {
  return schema["enum"].items().size() == 1 ? schema["enum"].items()[0] : schema["const"];
}

Json completed_config(Json config, const Json& spec) {
  Checker(false, true).check(config, spec["connectionSpecification"], "");
  return config;
}

std::vector<std::string> secrets_in(Json config, const Json& spec) {
  std::vector<std::string> found;
  visit_secrets(config, spec, [&](const Json& secret) { found.push_back(secret.text()); });
  return found;
}

void visit_secrets(Json& config, const Json& spec, std::function<void(Json&)> visit) {
  SecretFinder(spec, std::move(visit)).search(config);
}

}  // namespace culvert
