#include "orchestrator/operations/install.hpp"

#include "orchestrator/connection/connection_file.hpp"
#include "orchestrator/connection/lock_file.hpp"
#include "orchestrator/connection/short_form.hpp"
#include "orchestrator/connector/version_warnings.hpp"
#include "orchestrator/events/log.hpp"
#include "orchestrator/launch/launcher.hpp"

namespace culvert::orchestrator {
namespace {

void install_end(const Connection& connection, Endpoint& end, bool upgrades, Home& home,
                 WarningLog& warnings) {
  const std::string locked_version = end.locked["version"].text();
  if (upgrades) end.locked = {};
  Recipe recipe(end, connection.folder, home, upgrades);
  Json record;
  if (const std::optional<Listing>& listing = recipe.listing()) {
    warn_of_breaking_changes(*listing, locked_version, warnings);
    record = Json::object({{"pinned", listing->pinned}, {"version", listing->version}});
  }
  warn_of_versions(connection, end, recipe.listing(), home, warnings);
  warnings.require_none();

  record.merge(make_launcher(end, recipe, connection.folder, home)->install());
  const bool fetches_manifest = recipe.listing()
                                    ? !recipe.listing()->folder.empty()
                                    : end.kind == ConnectorKind::manifest && is_url(end.reference);
  if (fetches_manifest) record.set("files", checksums_of(recipe.manifest_files()));
  // On another platform, Python may need packages that the lock does not name. That is no change.
  if (end.locked.is_null()) end.locked = std::move(record);
}

}  // namespace

Installation install_connection(const std::string& path, bool upgrades) {
  // An image is built without the secrets.
  Installation result{
      read_connection_file(path, {"config", "hash_secret", "source", "destination"})};
  Connection& connection = result.connection;
  Home home(connection.folder);
  WarningLog warnings(connection);
  for (Endpoint* end : {&connection.source, &connection.destination}) {
    if (end->reference.empty()) {
      log(LogLevel::info,
          fmt::format("the {} is passed over, because it needs a variable that is not set",
                      role_names[end->role]));
    } else {
      install_end(connection, *end, upgrades, home, warnings);
    }
  }
  if (write_lock_file(lock_file_of(path), connection)) result.lock_file = lock_file_of(path);
  result.warnings = warnings.to_json();
  return result;
}

}  // namespace culvert::orchestrator
