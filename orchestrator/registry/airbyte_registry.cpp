#include "orchestrator/registry/airbyte_registry.hpp"

#include <algorithm>
#include <cstdlib>

#include "orchestrator/registry/download.hpp"
#include "orchestrator/wire/manifest.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

constexpr Registry::Address address{"Airbyte's registry", "CULVERT_AIRBYTE_REGISTRY",
                                    "https://connectors.airbyte.com/files/"};
constexpr const char* index_path = "registries/v0/oss_registry.json";

const std::vector<Json>& entries_of(const Json& index, Role role) {
  return index[role == Role::source ? "sources" : "destinations"].items();
}

/// "stripe" for "airbyte/source-stripe", and "jenkins" for "farosai/airbyte-jenkins-source".
std::string plain_name(std::string_view name, Role role) {
  const std::string word(role_names[role]);
  name = name.substr(name.rfind('/') + 1);
  if (name.starts_with("airbyte-")) name.remove_prefix(std::string_view("airbyte-").size());
  if (name.starts_with(word + "-")) return std::string(name.substr(word.size() + 1));
  if (name.ends_with("-" + word)) name.remove_suffix(word.size() + 1);
  return std::string(name);
}

std::string name_of(const Json& entry, Role role) {
  return plain_name(entry["dockerRepository"].text(), role);
}

std::string flaw_of_entry(const Json& entry) {
  const bool is_sound =
      std::ranges::all_of(split(entry["dockerRepository"].text(), '/'), is_plain_name) &&
      is_plain_name(entry["dockerImageTag"].text()) && entry["spec"].is_object();
  return is_sound ? "" : "an entry needs a dockerRepository, a dockerImageTag and a spec";
}

/// The version of the CDK is the tag of the image that the connector is built on.
std::string cdk_of(const Json& entry) {
  const std::string& base = entry["connectorBuildOptions"]["baseImage"].text();
  const std::string image = base.substr(0, base.find('@'));
  const std::string tag = image.substr(image.rfind(':') + 1);
  const bool is_runner = image.find("source-declarative-manifest:") != std::string::npos;
  return is_runner && is_plain_name(tag) && is_digit(tag[0]) ? "airbyte-cdk==" + tag : "";
}

Listing to_listing(const Json& entry, Role role) {
  const std::string name = name_of(entry, role);
  const std::string& repository = entry["dockerRepository"].text();
  const std::string& version = entry["dockerImageTag"].text();
  Listing listing{.end = "airbyte:" + name,
                  .role = role,
                  .title = entry["name"].text(),
                  .version = version,
                  .pinned = name + "@" + version,
                  .support = entry["supportLevel"].text(),
                  .license = entry["license"].text(),
                  .documentation = entry["documentationUrl"].text(),
                  .spec = entry["spec"],
                  .image = repository + ":" + version};
  const Json& pypi = entry["remoteRegistries"]["pypi"];
  if (pypi["enabled"].boolean() && is_plain_name(pypi["packageName"].text())) {
    listing.pip_arguments = {pypi["packageName"].text() + "==" + version};
    listing.runtime = Runtime::pypi;
  }
  if (entry["language"] == "manifest-only" && role == Role::source) {
    listing.folder = fmt::format("metadata/{}/{}/", repository, version);
    listing.cdk = cdk_of(entry);
    listing.runtime = Runtime::manifest;
  }
  for (const auto& [since, change] : entry["releases"]["breakingChanges"].members()) {
    listing.breaking_changes.push_back(
        {since, change["message"].text(), change["migrationDocumentationUrl"].text()});
  }
  return listing;
}

}  // namespace

AirbyteRegistry::AirbyteRegistry(Home& home, bool renews) : registry_(address, home, renews) {}

Json AirbyteRegistry::index() {
  return registry_.index(index_path, [](const Json& json) {
    return json["sources"].is_array() ? "" : R"(it has no list of "sources")";
  });
}

std::vector<Listing> AirbyteRegistry::list() {
  const Json all = index();
  std::vector<Listing> listings;
  for (const Role role : {Role::source, Role::destination}) {
    for (const Json& entry : entries_of(all, role)) {
      if (flaw_of_entry(entry).empty()) listings.push_back(to_listing(entry, role));
    }
  }
  return listings;
}

Listing AirbyteRegistry::find(const std::string& reference, Role role) {
  const std::size_t at = std::min(reference.find('@'), reference.size());
  const std::string name = plain_name(reference.substr(0, at), role);
  std::string version = reference.substr(std::min(at + 1, reference.size()));
  if (version == "latest") version.clear();
  if (!is_plain_name(name) || !(version.empty() || is_plain_name(version))) {
    throw Error(ErrorKind::configuration,
                "'airbyte:{}' is not of the form airbyte:NAME or airbyte:NAME@VERSION", reference);
  }
  const std::string key = fmt::format("{} {}@", role_names[role], name);
  const Json entry =
      registry_.keep(key + version, [&] { return fetch_entry(name, version, role); });
  // So that the pin which `init` or `install` writes needs no network either.
  if (version.empty())
    registry_.keep(key + entry["dockerImageTag"].text(), [&] { return Json(entry); });
  return to_listing(entry, role);
}

Json AirbyteRegistry::fetch_entry(const std::string& name, const std::string& version, Role role) {
  const Json all = index();
  std::vector<std::string> names;
  Json current;
  for (const Json& entry : entries_of(all, role)) {
    if (names.emplace_back(name_of(entry, role)) == name) current = entry;
  }
  if (const std::string flaw = flaw_of_entry(current); !current.is_null() && !flaw.empty()) {
    throw Error(ErrorKind::protocol, "{} is malformed for '{}': {}. Pin an earlier version",
                registry_.location_of(index_path), name, flaw);
  }
  if (!current.is_null() && (version.empty() || current["dockerImageTag"] == version))
    return current;

  if (!version.empty()) {
    const std::string repository = current["dockerRepository"].optional_text().value_or(
        fmt::format("airbyte/{}-{}", role_names[role], name));
    const auto entry = registry_.fetch_json(
        fmt::format("metadata/{}/{}/oss.json", repository, version), [&](const Json& json) {
          return json["dockerImageTag"] == version ? flaw_of_entry(json)
                                                   : "it is of another version";
        });
    if (entry) return *entry;
  }
  if (!current.is_null()) {
    throw Error(ErrorKind::configuration, "{} has no version {} of '{}'. The latest is {}",
                address.title, version, name, current["dockerImageTag"].text());
  }
  const Role other = role == Role::source ? Role::destination : Role::source;
  const bool is_other = std::ranges::any_of(entries_of(all, other), [&](const Json& entry) {
    return name_of(entry, other) == plain_name(name, other);
  });
  throw Error(ErrorKind::configuration, "{} has no {} '{}'.{}", address.title, role_names[role],
              name,
              is_other ? fmt::format(" It is only a {0}: airbyte:{0}-{1}", role_names[other],
                                     plain_name(name, other))
                       : nearest_names(name, names));
}

Files AirbyteRegistry::fetch_manifest(const Listing& listing) const {
  const std::string folder = registry_.location_of(listing.folder);
  std::optional<std::string> manifest = download(folder + manifest_file);
  if (!manifest) return {};
  manifest_spec(*manifest, folder + manifest_file);
  Files files{{manifest_file, std::move(*manifest)}};
  if (auto components = download(folder + components_archive)) {
    require_safe_archive(*components, folder + components_archive);
    files[components_archive] = std::move(*components);
  }
  return files;
}

std::optional<Listing> AirbyteRegistry::successor_of(const std::string& package) const {
  const Json all = registry_.cached_index(index_path).value_or(Json());
  for (const Json& entry : entries_of(all, Role::source)) {
    const Json& pypi = entry["remoteRegistries"]["pypi"];
    if (pypi["packageName"] == package && !pypi["enabled"].boolean()) {
      return to_listing(entry, Role::source);
    }
  }
  return std::nullopt;
}

bool is_earlier_version(const std::string& left, const std::string& right) {
  const auto numbers = [](const std::string& version) {
    std::vector<long> result;
    for (const std::string& part : split(version, '.')) {
      result.push_back(std::strtol(part.c_str(), nullptr, 10));
    }
    return result;
  };
  return numbers(left) < numbers(right);
}

}  // namespace culvert::orchestrator
