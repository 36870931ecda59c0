#include "orchestrator/connection/short_form.hpp"

#include <algorithm>

#include "orchestrator/connection/bundled.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

Endpoint bundled(Role role, std::string_view name, std::string_view setting,
                 const std::string& value) {
  return {.role = role,
          .reference = std::string(name),
          .config = Json::object({{std::string(setting), value}})};
}

Error names_nothing(const std::string& text, Role role) {
  return {ErrorKind::configuration, "the {} '{}' names nothing", role_names[role], text};
}

/// For a URL, or NAME:PATH. `prefix` is what comes before the first colon.
std::optional<Endpoint> by_prefix(const BundledConnector& database, const std::string& text,
                                  const std::string& prefix, Role role) {
  const auto is_scheme = [&](const std::string& word) {
    return std::ranges::count(database.schemes, word) > 0;
  };
  if (text == database.name || is_scheme(text) || text == database.name + "::memory:") {
    throw Error(ErrorKind::configuration, "'{}' does not say which database. Give {}", text,
                database.short_forms());
  }
  if (is_scheme(prefix) && text.starts_with(prefix + "://"))
    return bundled(role, database.name, database.url_setting, text);
  if (prefix != database.name || database.extensions.empty()) return std::nullopt;
  if (text == prefix + ":") throw names_nothing(text, role);
  return bundled(role, database.name, "path", text.substr(prefix.size() + 1));
}

Endpoint by_extension(const std::string& path, Role role) {
  const std::string lower = ascii_lower(path);
  for (const BundledConnector& database : bundled_databases()) {
    for (const std::string& extension : database.extensions) {
      if (lower.ends_with(extension)) return bundled(role, database.name, "path", path);
    }
  }
  return bundled(role, connector_of_files, "path", path);
}

std::string last_step(const std::string& path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

Endpoint parse_short_form(const std::string& text, Role role) {
  const std::size_t colon = text.find(':');
  const std::string prefix = colon == std::string::npos ? "" : text.substr(0, colon);
  const std::string rest = text.substr(colon + 1);
  const auto kind = connector_keys.find(prefix);
  if (text.empty() || (rest.empty() && kind)) throw names_nothing(text, role);
  for (const BundledConnector& database : bundled_databases()) {
    if (auto endpoint = by_prefix(database, text, prefix, role)) return std::move(*endpoint);
  }
  if (kind) {
    Endpoint endpoint{.role = role, .kind = *kind, .reference = rest};
    endpoint.protocol = usual_protocol(endpoint);
    return endpoint;
  }
  if (!prefix.empty() && rest.starts_with("//")) {
    throw Error(
        ErrorKind::configuration,
        "no bundled connector takes {}:// URLs. Name one with airbyte:, pypi:, image: or command:",
        prefix);
  }
  return by_extension(text, role);
}

Endpoint parse_connector_name(const std::string& text, Role role) {
  if (text.find_first_of(":/.") != std::string::npos) return parse_short_form(text, role);
  const std::string name = text.substr(text.starts_with("culvert-") ? text.find('-') + 1 : 0);
  const std::size_t dash = name.find('-');
  const auto named_role = role_names.find(name.substr(0, dash));
  if (!named_role || dash == std::string::npos) return {.role = role, .reference = name};
  return {.role = *named_role, .reference = name.substr(dash + 1)};
}

std::string short_name(const Endpoint& endpoint) {
  const std::string name = last_step(endpoint.reference);
  if (endpoint.kind == ConnectorKind::pypi) return name.substr(0, name.find_first_of("=<>!~[@; "));
  if (endpoint.kind == ConnectorKind::airbyte) return name.substr(0, name.find('@'));
  if (endpoint.kind == ConnectorKind::meltano) return name.substr(0, name.find("--"));
  if (endpoint.kind == ConnectorKind::manifest && is_url(endpoint.reference)) {
    return last_step(shown_location(endpoint.reference));
  }
  if (endpoint.kind == ConnectorKind::image) return name.substr(0, name.find_first_of(":@"));
  // Of `python3 tap.py`, the script says more than the interpreter.
  const bool interpreter = std::ranges::any_of(
      std::array{"python", "node", "bash", "ruby", "perl"},
      [&](const char* start) { return name.starts_with(start) || name == "sh"; });
  const bool has_script = !endpoint.arguments.empty() && !endpoint.arguments[0].starts_with('-');
  return interpreter && has_script ? last_step(endpoint.arguments[0]) : name;
}

bool is_named_like(const Endpoint& endpoint, const std::string& word) {
  if (endpoint.kind == ConnectorKind::bundled || endpoint.kind == ConnectorKind::manifest)
    return false;
  // The first one counts: airbyte-source-tap-payments is no tap.
  constexpr std::array kinds{"source", "destination", "tap", "target"};
  std::vector<std::string> parts = split(short_name(endpoint), '-');
  if (!parts.empty()) parts.pop_back();
  const auto first = std::ranges::find_first_of(parts, kinds);
  return first != parts.end() && *first == word;
}

bool is_url(std::string_view text) {
  return text.starts_with("https://") || text.starts_with("http://");
}

std::string shown_location(const std::string& location) {
  return is_url(location) ? location.substr(0, location.find('?')) : location;
}

Protocol usual_protocol(const Endpoint& endpoint) {
  if (endpoint.is_from_registry()) {
    return endpoint.kind == ConnectorKind::meltano ? Protocol::singer : Protocol::airbyte;
  }
  const bool singer = is_named_like(endpoint, "tap") || is_named_like(endpoint, "target");
  return singer ? Protocol::singer : Protocol::airbyte;
}

}  // namespace culvert::orchestrator
