#include "orchestrator/operations/status.hpp"

#include <algorithm>
#include <filesystem>
#include <limits>
#include <set>

#include "orchestrator/connection/connection_file.hpp"
#include "orchestrator/events/log.hpp"
#include "orchestrator/store/run_marks.hpp"
#include "protocol/json_absent.hpp"
#include "protocol/temporal.hpp"

namespace culvert::orchestrator {
namespace {

namespace fs = std::filesystem;

/// A file that is not even YAML counts only where a connection is to be expected. Deeper down it
/// may be any tool's template.
std::vector<std::string> files_in(const std::string& folder) {
  std::vector<std::string> files;
  const auto options = fs::directory_options::skip_permission_denied;
  for (fs::recursive_directory_iterator entry(folder, options), end; entry != end; ++entry) {
    const fs::path& path = entry->path();
    if (path.filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if ((path.extension() == ".yaml" || path.extension() == ".yml") &&
               !entry->is_directory()) {
      const Likeness likeness = likeness_to_connection_file(path);
      const bool is_expected = entry.depth() == 0 || path.filename() == default_connection_file;
      if (likeness == Likeness::alike || (likeness == Likeness::unreadable && is_expected))
        files.push_back(path.lexically_normal());
    }
  }
  std::ranges::sort(files);
  return files;
}

/// Whether the streams that a run failed in are all among `mended`.
bool is_mended(const Json& report, const std::set<StreamId>& mended) {
  const std::vector<Json>& streams = report["streams"].items();
  if (!streams.empty()) {
    return std::ranges::all_of(
        streams, [&](const Json& stream) { return mended.contains(StreamId::from_json(stream)); });
  }
  // It failed before it had a plan, so only its message can name a stream.
  const std::string& error = report["error"].text();
  return error.find("stream '") == std::string::npos ||
         std::ranges::any_of(mended, [&](const StreamId& stream) {
           return error.find("stream '" + stream.label() + "'") != std::string::npos;
         });
}

/// A sync of some streams says nothing of an earlier failure in others.
std::optional<PastRun> unmended_failure(Store& store, const std::string& connection) {
  std::set<StreamId> mended;
  for (PastRun& run : store.runs(connection, std::numeric_limits<std::int64_t>::max())) {
    if (run.command == "remove") break;
    if (run.command != "sync" || run.report.is_null()) continue;
    for (const Json& stream : run.report["streams"].items()) {
      if (stream["status"] == "succeeded") mended.insert(StreamId::from_json(stream));
    }
    if (run.report["status"] != "succeeded" && !is_mended(run.report, mended))
      return std::move(run);
    if (run.report["selection"].items().empty()) break;
  }
  return std::nullopt;
}

void read_history(const Connection& connection, Health& health) {
  health.status = "never_run";
  Home home(connection.folder, {connection.renamed_from, connection.name});
  Store* const store = home.existing_store();
  if (store == nullptr) return;

  std::set<std::int64_t> unmarked;
  for (const PastRun& run : store->unfinished_syncs(connection.name)) {
    const bool is_alive = is_running(home, run.id);
    health.is_running = health.is_running || is_alive;
    if (!is_alive) unmarked.insert(run.id);
  }
  health.last_success = store->last_successful_sync(connection.name);
  health.last_run = store->last_ended_run(connection.name);
  // Again, because a run may have ended between our two looks at it.
  for (PastRun& run : store->unfinished_syncs(connection.name)) {
    if (unmarked.contains(run.id) && (!health.last_run || run.id > health.last_run->id))
      health.last_run = std::move(run);
  }
  if (!health.last_run) return;
  if (const Json& last = health.last_run->report;
      last["status"] == "succeeded" && !last["selection"].items().empty()) {
    if (auto failure = unmended_failure(*store, connection.name))
      health.last_run = std::move(failure);
  }

  const Json& report = health.last_run->report;
  health.status = report.is_null() ? "killed" : report["status"].text();
  health.error =
      report.is_null() ? "the run was killed, or its machine went down" : report["error"].text();
  if (health.last_run->command == "remove" && health.status == "succeeded")
    health.status = "removed";
}

Health health_of(const std::string& file) {
  Health health{file};
  try {
    const Connection connection =
        read_connection_file(file, {"source", "destination", "hash_secret", "defaults", "streams"});
    health.name = connection.name;
    read_history(connection, health);
    const std::int64_t age =
        epoch_millis_now() - (health.last_success ? health.last_success->ended_at_millis() : 0);
    health.is_stale = connection.stale_after && age > connection.stale_after->count() &&
                      health.status != "removed";
    return health;
  } catch (const Error& error) {
    try {
      const Connection salvaged = salvage_connection(file);
      health.name = salvaged.name;
      secrets().add_evident(Json::array({salvaged.source.config, salvaged.destination.config}));
      read_history(salvaged, health);
    } catch (const Error&) {
      // The first error says what is wrong.
    }
    health.status = "invalid";
    health.error = secrets().mask(error.what());
  }
  return health;
}

Json time_json(std::int64_t millis) { return to_string(from_epoch_millis(millis)); }

}  // namespace

std::optional<std::int64_t> Health::rows() const {
  if (!last_run || !last_run->report.contains("seconds")) return std::nullopt;
  std::int64_t count = 0;
  for (const Json& stream : last_run->report["streams"].items())
    count += stream["records"].integer().value_or(0);
  return count;
}

std::optional<std::int64_t> Health::retained_log_bytes() const {
  for (const std::optional<PastRun>* run : {&last_run, &last_success}) {
    const auto bytes =
        *run && status != "removed" ? (*run)->report["retained_log_bytes"].integer() : std::nullopt;
    if (bytes) return bytes;
  }
  return std::nullopt;
}

Json Health::to_json() const {
  const Json report = last_run ? last_run->report : Json();
  return Json::object(
      {{"name", unless_empty(name)},
       {"file", file},
       {"status", status},
       {"stale", is_stale},
       {"running", is_running},
       {"last_run", last_run ? time_json(last_run->started_at_millis) : Json()},
       {"last_success", last_success ? time_json(last_success->ended_at_millis()) : Json()},
       {"rows", rows()},
       {"seconds", report["seconds"]},
       {"warnings", report["warnings"].is_array() ? report["warnings"] : Json::array()},
       {"error", unless_empty(error)},
       {"retained_log_bytes", retained_log_bytes()}});
}

std::vector<Health> survey_connections(const std::vector<std::string>& paths) {
  std::vector<Health> all;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    std::error_code no_folder;
    const bool is_folder = fs::is_directory(path, no_folder);
    const std::vector<std::string> files = is_folder ? files_in(path) : std::vector{path};
    if (files.empty()) {
      all.push_back({.file = path,
                     .status = "invalid",
                     .error = "the folder has no connection file. Write one with `culvert init`"});
    }
    for (const std::string& file : files) {
      if (seen.insert(fs::absolute(file).lexically_normal()).second) all.push_back(health_of(file));
    }
  }
  return all;
}

}  // namespace culvert::orchestrator
