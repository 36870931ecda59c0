#include "orchestrator/connection/lock_file.hpp"

#include <filesystem>

#include "orchestrator/events/log.hpp"
#include "protocol/text.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {
namespace {

namespace fs = std::filesystem;

constexpr int lock_version = 1;

/// A file of that name may also serve flock(1), or another tool.
bool is_lock(const std::string& text) { return text.find("culvert_lock") != std::string::npos; }

/// All that the user has asked for. The file is meant for version control, so it has no password.
std::string wish_of(const Endpoint& end) {
  std::string wish = fmt::format("{}:{}", connector_keys[end.kind], end.reference);
  if (!end.requirements.empty()) wish += " with " + join(end.requirements, ", ");
  if (!end.overrides.empty()) wish += " overriding " + join(end.overrides, ", ");
  Secrets hidden;
  for (const std::string_view secret : end.install_credentials()) hidden.add(secret);
  return hidden.mask(wish);
}

}  // namespace

std::string lock_file_of(const std::string& connection_file) {
  const fs::path path = connection_file;
  return path.extension() == ".lock" ? connection_file + ".lock"
                                     : fs::path(path).replace_extension(".lock").string();
}

void apply_lock_file(const std::string& path, Connection& connection) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return;
  const std::string text = read_file(path);
  if (!is_lock(text)) return;
  const std::optional<Json> lock = Json::try_parse(text);
  if (!lock || (*lock)["culvert_lock"] != lock_version) {
    throw Error(ErrorKind::configuration,
                "{} is damaged, or from a later release. Restore it, or delete it and run `culvert "
                "install`",
                path);
  }
  for (Endpoint* end : {&connection.source, &connection.destination}) {
    const Json& recorded = (*lock)[role_names[end->role]];
    if (recorded["end"] == wish_of(*end)) {
      end->locked = recorded;
    } else if (!recorded.is_null() && !end->reference.empty()) {
      log(LogLevel::info, fmt::format("{} is for another {}; `culvert install` renews it", path,
                                      role_names[end->role]));
    }
  }
}

bool write_lock_file(const std::string& path, const Connection& connection) {
  Json lock = Json::object({{"culvert_lock", lock_version}});
  const std::string earlier = fs::exists(path) ? read_file(path) : "";
  const Json earlier_lock = Json::try_parse(earlier).value_or(Json());
  for (const Endpoint* end : {&connection.source, &connection.destination}) {
    const std::string_view role = role_names[end->role];
    // An end whose variable is unset may still be the one that was recorded.
    if (end->reference.empty() && earlier_lock.contains(role)) lock.set(role, earlier_lock[role]);
    if (end->locked.is_null()) continue;
    Json& recorded = lock.at(role).set("end", wish_of(*end));
    recorded.merge(end->locked);
  }
  if (lock.members().size() == 1 && !is_lock(earlier)) return false;
  const std::string text = lock.pretty() + "\n";
  if (earlier == text) return true;
  if (!earlier.empty() && !is_lock(earlier)) {
    throw Error(ErrorKind::configuration,
                "{} is another program's file. Rename it, or the connection file", path);
  }
  replace_file(path, text);
  fs::permissions(path, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add);
  return true;
}

}  // namespace culvert::orchestrator
