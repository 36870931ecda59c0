#include "orchestrator/connection/settings_form.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "orchestrator/connection/short_form.hpp"
#include "orchestrator/connection/yaml_text.hpp"
#include "orchestrator/events/text_width.hpp"
#include "orchestrator/events/wording.hpp"
#include "orchestrator/registry/meltano_hub.hpp"
#include "protocol/config_check.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

using namespace yaml_text;

constexpr std::size_t line_width = 100;
constexpr std::size_t max_description_bytes = 400;
/// A spec may nest without end.
constexpr std::size_t max_indent = 24;

bool is_secret(const Json& schema) {
  return schema["airbyte_secret"].boolean() || schema["secret"].boolean() ||
         schema["writeOnly"].boolean();
}

bool has_type(const Json& schema, const char* type) {
  return schema["type"] == type || std::ranges::count(schema["type"].texts(), type) > 0;
}

/// Null also where the spec would refuse its own default.
Json default_of(const Json& schema) {
  try {
    return checked_config(schema["default"], Json::object({{"connectionSpecification", schema}}));
  } catch (const Error&) {
    return {};
  }
}

std::string literal(const Json& json) {
  return json.is_string() ? value(json.text()) : without_variables(json.dump());
}

/// "one of a, b" or "string, such as x".
std::string hint_of(const Json& schema) {
  if (!schema["enum"].items().empty()) return "one of " + some_of(schema["enum"].texts());
  std::vector<std::string> types = schema["type"].texts();
  std::erase(types, "null");
  std::string hint = types.empty() ? schema["type"].text() : join(types, " or ");
  if (schema.contains("format")) hint = schema["format"].text();
  const Json& examples = schema["examples"];
  if (examples.items().empty()) return hint;
  return hint + (hint.empty() ? "" : ", ") + "such as " +
         abbreviated(plain_text(examples.items()[0].dump()), 60);
}

/// The way to start with. A token is easier to come by than the three secrets of OAuth.
std::size_t easiest_branch(const std::vector<Json>& branches) {
  const auto secrets = [](const Json& branch) {
    return std::ranges::count_if(branch["properties"].members(), [](const Json::Member& member) {
      return is_secret(member.second);
    });
  };
  const auto first = std::ranges::min_element(branches, {}, [&](const Json& branch) {
    return secrets(branches[0]) == 0 || secrets(branch) > 0 ? secrets(branch) : PTRDIFF_MAX;
  });
  return static_cast<std::size_t>(first - branches.begin());
}

class FormWriter {
 public:
  explicit FormWriter(const Endpoint& end)
      : prefix_(short_name(end)), writes_defaults_(!end.is_from_registry()) {
    if (end.role == Role::destination && !end.is_from_registry()) prefix_ = "destination";
    if (end.role == Role::destination && end.kind == ConnectorKind::airbyte)
      prefix_ += "_destination";
    prefix_ = prefix_.substr(0, prefix_.find('.'));
  }

  SettingsForm write(Json settings) {
    require_first_group(settings);
    write_members(settings, {4, true}, true);
    if (form_.text.empty()) return form_;
    form_.text.insert(0, "  config:\n");
    return form_;
  }

 private:
  /// Where a line goes. Within a block that is commented out, the mark stays in one column.
  struct Place {
    std::size_t indent;
    bool active;
    std::size_t mark = 0;

    Place inside() const { return {indent + 2, active, mark}; }
    Place active_if(bool wanted) const {
      return active && !wanted ? Place{indent, false, indent} : *this;
    }
    std::string start() const {
      return active ? std::string(indent, ' ')
                    : std::string(mark, ' ') + "# " + std::string(indent - mark, ' ');
    }
  };

  /// The Hub only says which settings are enough, so nothing refuses a config without them.
  void require_first_group(Json& settings) {
    const std::vector<Json> groups = settings[setting_groups_key].items();
    if (groups.empty()) return;
    for (const Json& group : groups) {
      if (groups.size() == 1) break;
      write_comment({4, true},
                    (&group == &groups[0] ? "Give either: " : "or: ") + join(group.texts(), ", "));
    }
    for (const std::string& name : groups[0].texts()) {
      Json* schema = &settings;
      for (const std::string& step : split(name, '.')) {
        schema->at("required").push_back(step);
        schema = &schema->at("properties").at(step);
      }
    }
  }

  void write_comment(const Place& place, const std::string& text) {
    for (const std::string& line : wrap(text, line_width - place.start().size() - 2)) {
      form_.text += place.start() + comment(line) + "\n";
    }
  }

  void write_description(const Place& place, const Json& schema) {
    const std::string text =
        plain_text(schema["description"].optional_text().value_or(schema["title"].text()));
    if (!text.empty()) write_comment(place, abbreviated(text, max_description_bytes));
  }

  /// `may_add_defaults` is false within an object that is absent unless the user wants it.
  void write_members(const Json& object, const Place& place, bool may_add_defaults) {
    if (place.indent > max_indent) return;
    std::vector<std::string> required = object["required"].texts();
    std::vector<Json::Member> members = object["properties"].members();
    for (const std::string& name : std::set(required.begin(), required.end())) {
      if (!object["properties"].contains(name)) members.emplace_back(name, Json());
    }
    const auto is_required = [&](const Json::Member& member) {
      return std::ranges::count(required, member.first) > 0 ||
             (place.indent > 4 && !constant_of(member.second).is_null());
    };
    std::ranges::stable_sort(members, {}, [&](const Json::Member& member) {
      return std::pair(!is_required(member), member.second["order"].integer().value_or(INT64_MAX));
    });
    for (const Json::Member& member : members) {
      if (member.second["airbyte_hidden"].boolean() && !is_required(member)) continue;
      write_setting(member.first, member.second, place, is_required(member), may_add_defaults);
    }
  }

  void write_setting(const std::string& name, const Json& schema, const Place& outer, bool required,
                     bool may_add_defaults) {
    const std::string key = scalar(name) + ":";
    const Json& constant = constant_of(schema);
    if (constant.is_null()) write_description(outer, schema);
    const std::vector<Json>& branches = schema["oneOf"].items();
    if (!branches.empty() && branches[0].contains("properties")) {
      // Many specs forget to require a way to log in.
      const bool logs_in = outer.indent == 4 && (name == "credentials" || name.starts_with("auth"));
      return write_choice(key, branches, outer, required || logs_in);
    }
    if (!schema["properties"].members().empty())
      return write_object(key, schema, outer.active_if(required));

    const Json preset = constant.is_null() ? default_of(schema) : constant;
    const bool asks_secret = is_secret(schema) && constant.is_null() && preset.text().empty();
    const Place place = outer.active_if(
        required || (writes_defaults_ && may_add_defaults && !preset.is_null() && !asks_secret));
    if (asks_secret && !has_type(schema, "object")) {
      const std::string variable = "${" + variable_for(name, place) + "}";
      form_.text += place.start() + key + " " +
                    (has_type(schema, "array") ? "[\"" + variable + "\"]" : variable) + "\n";
    } else if (!preset.is_null()) {
      const std::string line = place.start() + key + " " + literal(preset);
      form_.text +=
          schema["enum"].items().size() > 1 ? with_comment(line, hint_of(schema)) : line + "\n";
    } else {
      const std::string hint = hint_of(schema);
      const std::string remark = required ? "REQUIRED" + (hint.empty() ? "" : ": " + hint) : hint;
      form_.text +=
          remark.empty() ? place.start() + key + "\n" : with_comment(place.start() + key, remark);
      form_.blanks += place.active ? 1 : 0;
      if (schema["items"].contains("properties")) {
        const Place item = place.inside().active_if(false);
        form_.text += item.start() + "-\n";
        write_members(schema["items"], item.inside(), false);
      }
    }
  }

  void write_object(const std::string& key, const Json& schema, const Place& place) {
    const bool has_required =
        !schema["required"].items().empty() ||
        std::ranges::any_of(schema["properties"].members(), [](const Json::Member& member) {
          return !constant_of(member.second).is_null();
        });
    // A key with nothing under it would be null.
    form_.text +=
        has_required || !place.active
            ? place.start() + key + "\n"
            : with_comment(place.start() + key + " {}", "remove the {} to give any of these");
    write_members(schema, place.inside(), has_required);
  }

  void write_choice(const std::string& key, std::vector<Json> branches, const Place& place,
                    bool required) {
    const auto easiest = branches.begin() + static_cast<std::ptrdiff_t>(easiest_branch(branches));
    std::rotate(branches.begin(), easiest, easiest + 1);
    for (std::size_t i = 0; i < branches.size(); ++i) {
      if (branches.size() > 1) {
        write_comment(place, fmt::format("Choice {} of {}: {}", i + 1, branches.size(),
                                         plain_text(branches[i]["title"].text())));
      }
      write_object(key, branches[i], place.active_if(required && i == 0));
    }
  }

  /// "STRIPE_CLIENT_SECRET". No two settings that are in use share one.
  std::string variable_for(const std::string& name, const Place& place) {
    std::string stem = prefix_ + "_" + name;
    for (char& c : stem) {
      const auto byte = static_cast<unsigned char>(c);
      c = byte < 0x80 && std::isalnum(byte) != 0 ? static_cast<char>(std::toupper(byte)) : '_';
    }
    if (is_digit(stem[0])) stem.insert(0, 1, '_');
    std::string variable = stem;
    for (int number = 2; place.active && std::ranges::count(form_.variables, variable) > 0;
         ++number) {
      variable = fmt::format("{}_{}", stem, number);
    }
    if (place.active) form_.variables.push_back(variable);
    return variable;
  }

  std::string prefix_;
  bool writes_defaults_;
  SettingsForm form_;
};

}  // namespace

SettingsForm settings_form(const Json& spec, const Endpoint& end) {
  return FormWriter(end).write(spec["connectionSpecification"]);
}

}  // namespace culvert::orchestrator
