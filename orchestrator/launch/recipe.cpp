#include "orchestrator/launch/recipe.hpp"

#include <filesystem>

#include "orchestrator/connection/short_form.hpp"
#include "orchestrator/events/log.hpp"
#include "orchestrator/registry/airbyte_registry.hpp"
#include "orchestrator/registry/download.hpp"
#include "orchestrator/registry/meltano_hub.hpp"
#include "orchestrator/wire/manifest.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {
namespace {

constexpr const char* components_file = "components.py";

/// From a path or a URL, with the components that lie beside it.
Files read_manifest(const std::string& location) {
  const std::string shown = shown_location(location);
  std::optional<std::string> text = is_url(location) ? download(location) : read_file(location);
  if (!text) throw Error(ErrorKind::configuration, "there is no {}. Check the URL", shown);
  manifest_spec(*text, shown);
  Files files{{manifest_file, *text}};
  const std::string beside =
      shown.substr(0, shown.rfind('/') + 1) + components_file + location.substr(shown.size());
  if (auto components = names_code(*text, shown) ? download(beside) : std::nullopt) {
    files[components_file] = std::move(*components);
  }
  return files;
}

}  // namespace

Recipe::Recipe(const Endpoint& endpoint, std::string folder, Home& home, bool renews)
    : endpoint_(endpoint), folder_(std::move(folder)), home_(home), renews_(renews) {
  for (const std::string_view secret : endpoint.install_credentials()) secrets().add(secret);
  const std::string reference =
      endpoint.locked["pinned"].optional_text().value_or(endpoint.reference);
  if (endpoint.kind == ConnectorKind::airbyte) {
    listing_ = AirbyteRegistry(home, renews).find(reference, endpoint.role);
  } else if (endpoint.kind == ConnectorKind::meltano) {
    listing_ = MeltanoHub(home, renews).find(reference, endpoint.role);
  } else if (endpoint.kind == ConnectorKind::manifest &&
             (endpoint.role != Role::source || endpoint.protocol != Protocol::airbyte)) {
    throw Error(ErrorKind::configuration, "`manifest:` can only name an Airbyte source");
  }
}

Json Recipe::spec() {
  if (listing_) return listing_->spec;
  if (endpoint_.kind != ConnectorKind::manifest) return {};
  return manifest_spec(manifest_files().at(manifest_file), short_name(endpoint_));
}

const Files& Recipe::manifest_files() {
  if (!manifest_files_) manifest_files_ = fetch_manifest();
  return *manifest_files_;
}

Files Recipe::fetch_manifest() {
  const std::string& reference = endpoint_.reference;
  if (endpoint_.kind == ConnectorKind::manifest && !is_url(reference)) {
    return read_manifest(std::filesystem::path(folder_) / reference);
  }
  if (endpoint_.kind != ConnectorKind::manifest && (!listing_ || listing_->folder.empty()))
    return {};

  const Json& locked = endpoint_.locked["files"];
  const auto is_wanted = [&](const Files& files) {
    return locked.is_null() || checksums_of(files) == locked;
  };
  // So that a locked end which turned out to have no manifest needs no network.
  if (is_wanted({}) && !locked.is_null()) return {};
  Cache cache(home_);
  const std::string key = "manifest " + (listing_ ? listing_->folder : reference);
  if (auto cached = renews_ ? std::nullopt : cache.find(key); cached && is_wanted(cached->files)) {
    return std::move(cached->files);
  }
  Files files =
      listing_ ? AirbyteRegistry(home_).fetch_manifest(*listing_) : read_manifest(reference);
  if (!is_wanted(files)) {
    throw Error(
        ErrorKind::configuration,
        "the manifest or the components of {} no longer have the checksums in the lock file. "
        "If you trust the change, run `culvert install --upgrade`",
        short_name(endpoint_));
  }
  // Without a manifest, its package or its image serves, and the registry is asked again next time.
  if (!files.empty()) cache.store(key, files);
  return files;
}

}  // namespace culvert::orchestrator
