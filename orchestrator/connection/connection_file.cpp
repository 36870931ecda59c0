#include "orchestrator/connection/connection_file.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <regex>
#include <utility>

#include "orchestrator/connection/lock_file.hpp"
#include "orchestrator/connection/short_form.hpp"
#include "orchestrator/connection/stream_entries.hpp"
#include "orchestrator/connection/yaml.hpp"
#include "orchestrator/connection/yaml_values.hpp"
#include "protocol/decimal.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {
namespace {

int jobs_of(Node node) {
  try {
    return parse_jobs(node.value.text());
  } catch (const Error& error) {
    node.fail("{}", error.what());
  }
}

CommitInterval commit_interval_of(Node node) {
  if (node.value.text() == "never") return {};
  const auto records = parse_integer(node.value.text());
  if (records && *records > 0) return {.records = records};
  return {.duration = duration_of(node, "never, a number of records or ")};
}

Hooks hooks_of(Node mapping) {
  Hooks hooks;
  read_mapping(mapping,
               {{"on_success", [&](Node node) { hooks.on_success = filled_list_of(node); }},
                {"on_failure", [&](Node node) { hooks.on_failure = filled_list_of(node); }},
                {"timeout", [&](Node node) { hooks.timeout = duration_of(node); }}});
  return hooks;
}

std::map<std::string, std::string> environment_of(Node mapping) {
  object_of(mapping);
  std::map<std::string, std::string> environment;
  for (Node node : mapping.children) {
    environment[node.key] = node.value.is_string() ? node.value.text() : text_of(node);
  }
  return environment;
}

Endpoint endpoint_of(Node end, Role role) {
  if (!end.value.is_object()) {
    const std::string text = text_of(end);
    try {
      return parse_short_form(text, role);
    } catch (const Error& error) {
      throw error.within(end.origin);
    }
  }
  Endpoint endpoint{.role = role};
  std::optional<Protocol> protocol;
  const auto connector = [&](Node node) {
    if (!endpoint.reference.empty()) {
      node.fail("'{}' cannot stand beside '{}'", node.key, connector_keys[endpoint.kind]);
    }
    endpoint.kind = *connector_keys.find(node.key);
    const std::vector<std::string> words =
        endpoint.kind == ConnectorKind::command ? filled_list_of(node) : std::vector{text_of(node)};
    endpoint.reference = words[0];
    endpoint.arguments.assign(words.begin() + 1, words.end());
  };
  Readers readers{{"protocol", [&](Node node) { protocol = choice_of(node, protocol_names); }},
                  {"env", [&](Node node) { endpoint.environment = environment_of(node); }},
                  {"config", [&](Node node) { endpoint.config = object_of(node); }},
                  {"config_file", [&](Node node) { endpoint.config_file = text_of(node); }},
                  {"allow_code", [&](Node node) { endpoint.allow_code = flag_of(node); }},
                  {"executable", [&](Node node) { endpoint.executable = text_of(node); }},
                  {"requirements", [&](Node node) { endpoint.requirements = list_of(node); }},
                  {"overrides", [&](Node node) { endpoint.overrides = list_of(node); }}};
  for (const std::string_view key : connector_keys.names) readers.emplace_back(key, connector);
  read_mapping(end, readers);
  if (endpoint.reference.empty()) {
    end.fail("'{}' needs one of connector, command, pypi, manifest, image, airbyte or meltano",
             end.key);
  }
  const bool uses_pip = endpoint.kind == ConnectorKind::pypi ||
                        endpoint.kind == ConnectorKind::manifest || endpoint.is_from_registry();
  for (Node member : end.children) {
    if (uses_pip ||
        (member.key != "executable" && member.key != "requirements" && member.key != "overrides")) {
      continue;
    }
    member.fail("'{}' is only for a connector that is installed by pip", member.key);
  }
  endpoint.protocol = protocol.value_or(usual_protocol(endpoint));
  return endpoint;
}

void expand_all_variables(YamlNode& node) {
  try {
    if (node.value.is_string()) node.value = expand_variables(node.value.text());
  } catch (const Error& error) {
    throw error.within(node.origin);
  }
  for (YamlNode& child : node.children) expand_all_variables(child);
}

std::string variable_value(std::string_view reference) {
  const std::size_t separator = reference.find(":-");
  const std::string name(reference.substr(0, separator));
  const auto is_name_character = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || !std::ranges::all_of(name, is_name_character)) {
    throw Error(ErrorKind::configuration,
                "write a variable as ${{NAME}} or ${{NAME:-default}}, and a literal ${{ as $${{");
  }
  const char* const value = std::getenv(name.c_str());
  if (separator != std::string_view::npos && (value == nullptr || *value == '\0')) {
    return std::string(reference.substr(separator + 2));
  }
  if (value == nullptr) {
    throw Error(ErrorKind::configuration,
                "the variable {0} is not set. Export it, or write ${{{0}:-default}}", name);
  }
  return value;
}

void require_file(const std::string& path) {
  if (std::filesystem::exists(path)) return;
  throw Error(ErrorKind::configuration,
              "there is no connection file {0}. Write one with `culvert init SOURCE DESTINATION "
              "> {0}`",
              path);
}

std::string folder_of(const std::string& path) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path).parent_path());
}

/// Takes from an end what only the running connector needs, and whose variables may be unset.
void keep_install_settings(YamlNode& end) {
  std::erase_if(end.children, [](Node node) { return node.key.starts_with("config"); });
  for (YamlNode& member : end.children) {
    if (member.key != "env") continue;
    std::erase_if(member.children, [](YamlNode variable) {
      try {
        expand_all_variables(variable);
        return false;
      } catch (const Error&) {
        return !std::regex_search(variable.key, std::regex("^(PIP|UV|CULVERT)_"));
      }
    });
  }
}

}  // namespace

std::string expand_variables(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    if (text.starts_with("$${")) {
      result += "${";
      text.remove_prefix(3);
    } else if (text.starts_with("${")) {
      const std::size_t end = text.find('}');
      result += variable_value(end == std::string_view::npos ? "" : text.substr(2, end - 2));
      text.remove_prefix(end + 1);
    } else {
      result += text[0];
      text.remove_prefix(1);
    }
  }
  return result;
}

Connection parse_connection(const std::string& text, std::string_view file_name,
                            const std::set<std::string>& unused) {
  if (text.find('\0') != std::string::npos) {
    throw Error(
        ErrorKind::configuration,
        "{}:1: this is not a connection file in UTF-8. To sync without one, use `culvert copy`",
        file_name);
  }
  YamlNode root = parse_yaml(text, file_name);
  if (!root.value.is_object()) root.fail("a connection file needs a name, source and destination");
  std::set<std::string> present;
  for (YamlNode& member : std::exchange(root.children, {})) {
    present.insert(member.key);
    const bool is_end = role_names.find(member.key) && member.value.is_object();
    if (is_end && unused.contains("config")) {
      keep_install_settings(member);
    }
    try {
      expand_all_variables(member);
      root.children.push_back(std::move(member));
    } catch (const Error&) {
      // Only a sync runs hooks, and it uses every key.
      const bool is_unused =
          unused.contains(member.key) || (member.key == "hooks" && !unused.empty());
      if (!is_unused || (is_end && unused.contains("config"))) throw;
    }
  }

  Connection connection;
  const auto on_stream_error = [&](Node node) {
    connection.continue_on_error = choice_of(node, {"abort", "continue"}) == 1;
  };
  const auto defaults = [&](Node node) { connection.defaults = defaults_of(node); };
  read_mapping(
      root,
      {{"name", [&](Node node) { connection.name = text_of(node); }},
       {"source", [&](Node node) { connection.source = endpoint_of(node, Role::source); }},
       {"destination",
        [&](Node node) { connection.destination = endpoint_of(node, Role::destination); }},
       {"hash_secret", [&](Node node) { connection.hash_secret = text_of(node); }},
       {"idle_timeout", [&](Node node) { connection.idle_timeout = duration_of(node); }},
       {"retries", [&](Node node) { connection.retries = count_of(node); }},
       {"jobs", [&](Node node) { connection.jobs = jobs_of(node); }},
       {"on_stream_error", on_stream_error},
       {"on_schema_change",
        [&](Node node) {
          connection.stops_at_schema_change = choice_of(node, {"apply", "fail"}) == 1;
        }},
       {"commit_every", [&](Node node) { connection.commit_every = commit_interval_of(node); }},
       {"strict", [&](Node node) { connection.strict = flag_of(node); }},
       {"accept", [&](Node node) { connection.accept = codes_of(node); }},
       {"renamed_from", [&](Node node) { connection.renamed_from = text_of(node); }},
       {"stale_after", [&](Node node) { connection.stale_after = duration_of(node); }},
       {"hooks", [&](Node node) { connection.hooks = hooks_of(node); }},
       {"defaults", defaults},
       {"streams", [&](Node node) { connection.streams = streams_of(node); }}});
  for (const char* key : {"name", "source", "destination"}) {
    if (!present.contains(key)) root.fail("'{}' is required", key);
  }
  return connection;
}

Connection read_connection_file(const std::string& path, const std::set<std::string>& unused) {
  require_file(path);
  Connection connection = parse_connection(read_file(path), path, unused);
  connection.folder = folder_of(path);
  apply_lock_file(lock_file_of(path), connection);
  return connection;
}

Connection salvage_connection(const std::string& path) {
  require_file(path);
  Connection connection{.folder = folder_of(path)};
  const auto try_to_read = [](YamlNode node, const std::function<void(Node)>& read) {
    try {
      expand_all_variables(node);
      read(node);
    } catch (const Error&) {
      // The caller already has the file's first mistake to report.
    }
  };
  for (const YamlNode& member :
       parse_yaml(read_file(path), path, RepeatedKeys::last_counts).children) {
    if (member.key == "name")
      try_to_read(member, [&](Node node) { connection.name = text_of(node); });
    if (member.key == "hash_secret")
      try_to_read(member, [&](Node node) { connection.hash_secret = text_of(node); });
    // So that their secrets are masked.
    if (member.key == "source")
      try_to_read(member, [&](Node node) { connection.source.config = node.to_json(); });
    if (member.key == "destination")
      try_to_read(member, [&](Node node) { connection.destination.config = node.to_json(); });
    if (member.key != "hooks") continue;
    for (const YamlNode& hook : member.children) {
      if (hook.key == "on_failure")
        try_to_read(hook, [&](Node node) { connection.hooks.on_failure = filled_list_of(node); });
      if (hook.key == "timeout")
        try_to_read(hook, [&](Node node) { connection.hooks.timeout = duration_of(node); });
    }
  }
  return connection;
}

Likeness likeness_to_connection_file(const std::string& path) {
  try {
    const YamlNode root = parse_yaml(read_file(path), path, RepeatedKeys::last_counts);
    const auto is_end = [](Node member) { return role_names.find(member.key).has_value(); };
    return std::ranges::any_of(root.children, is_end) ? Likeness::alike : Likeness::unlike;
  } catch (const Error&) {
    return Likeness::unreadable;
  }
}

}  // namespace culvert::orchestrator
