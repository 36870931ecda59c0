#include "connectors/lake/destination/lake.hpp"

#include <unistd.h>

#include <algorithm>

#include "protocol/temporal.hpp"
#include "protocol/text.hpp"
#include "support/parallel.hpp"

namespace culvert::lake {
namespace {

/// The times order a key's versions for a reader, so they rise even if clocks differ.
std::int64_t next_time(const Folder& folder) {
  std::int64_t millis = epoch_millis_now();
  for (const auto& part : folder.parts) millis = std::max(millis, part.second + 1);
  return millis;
}

void apply(const Commit::FolderChange& change, const std::string& id, Manifest& manifest) {
  const std::string& name = change.next.layout.target.name;
  Folder& folder = manifest.folders[name];
  const std::int64_t millis = next_time(folder);
  if (change.replaces) {
    manifest.retire_parts(name);
    // Streams that had the folder earlier must start again if they come back to it.
    for (auto& [connection, rows] : manifest.states) {
      for (StateRow& row : rows) {
        const bool is_own =
            connection == change.next.layout.connection && row.stream == change.next.layout.stream;
        if (row.target == name && !is_own) row.state = {};
      }
    }
  }
  auto parts = std::move(folder.parts);
  folder = change.next;
  folder.parts = std::move(parts);
  ++folder.version;
  folder.commit = id;
  for (const auto& [part, staged] : change.parts) {
    folder.parts[part] = millis;
    manifest.unpublished[fmt::format("{}/{}", name, part)] = staged;
  }
}

/// Returns false, and changes nothing, if the commit was planned on another manifest's contents.
bool try_to_apply(const Commit& commit, const std::string& connection, Manifest& manifest) {
  for (const Commit::FolderChange& change : commit.folders) {
    const auto stored = manifest.folders.find(change.next.layout.target.name);
    if (change.next.commit != (stored == manifest.folders.end() ? "" : stored->second.commit))
      return false;
  }
  const auto states = manifest.states;
  for (const StateRow& row : commit.states) {
    if (manifest.advance_state(connection, row)) continue;
    manifest.states = states;
    return false;
  }
  for (const Commit::FolderChange& change : commit.folders) apply(change, commit.id, manifest);
  return true;
}

}  // namespace

Lake::Lake(const Store& store, const Target& target, const RunOptions& run)
    : store_(store),
      run_(run),
      root_(target.path),
      log_(store, root_),
      manifest_(target.is_one_file() ? Manifest() : log_.read()) {
  manifest_.rename_connection(run.renamed_from, run.connection);
}

void Lake::update(const std::function<void(Manifest&)>& change) {
  manifest_ = log_.update([&](Manifest& manifest) {
    manifest.rename_connection(run_.renamed_from, run_.connection);
    change(manifest);
  });
}

void Lake::commit(const Commit& commit) {
  // Which attempt counted shows only in the result, so the verdict is stored too.
  update([&](Manifest& manifest) {
    if (try_to_apply(commit, run_.connection, manifest))
      manifest.changes.insert(manifest.changes.begin(), commit.id);
  });
  if (std::ranges::count(manifest_.changes, commit.id) > 0) return;
  settle();
  throw stale_run_error(run_.connection);
}

void Lake::remove_connection(bool drops_parts) {
  update([&](Manifest& manifest) {
    manifest.states.erase(run_.connection);
    for (auto& [name, folder] : manifest.folders) {
      if (folder.layout.connection != run_.connection) continue;
      // A run that is under way can then commit nothing.
      ++folder.version;
      folder.commit = random_hex(8);
      folder.layout.connection.clear();
      if (!drops_parts) continue;
      folder.layout.settings.reset();
      manifest.retire_parts(name);
    }
  });
}

void Lake::confirm() {
  update([](Manifest&) {});
}

std::vector<Warning> Lake::settle() {
  std::vector<Warning> warnings;
  if (!manifest_.is_settled()) {
    const std::vector<std::string> lost = publish();
    const auto published = manifest_.unpublished;
    const auto retired = manifest_.retired;
    remove({retired.begin(), retired.end()});
    update([&](Manifest& manifest) {
      for (const auto& entry : published) manifest.unpublished.erase(entry.first);
      for (const std::string& path : retired) manifest.retired.erase(path);
    });
    // A quicker run may have replaced a part, and deleted it, while we were still copying it.
    std::vector<std::string> revived;
    for (const auto& entry : published) {
      if (!manifest_.has_part(entry.first)) revived.push_back(entry.first);
    }
    remove(revived);
    for (const std::string& path : lost) {
      if (!manifest_.has_part(path)) continue;
      const StreamId& stream = manifest_.folders.at(path.substr(0, path.find('/'))).layout.stream;
      warnings.push_back(Warning::about(
          stream, WarningCode::missed_changes,
          fmt::format("{} was committed, and then deleted from {}{}. Run {} to load it again", path,
                      root_, staging_folder, command_for("reset", stream))));
    }
  }
  std::vector<std::string> staged;
  for (const Object& object : store_.list(root_ + std::string(staging_folder)))
    staged.push_back(object.name);
  remove(dead_staging(manifest_, staged));
  return warnings;
}

/// Returns the parts that are in neither place.
std::vector<std::string> Lake::publish() const {
  std::vector<std::pair<std::string, std::string>> moves(manifest_.unpublished.begin(),
                                                         manifest_.unpublished.end());
  std::vector<std::string> lost(moves.size());
  run_in_parallel(moves.size(), store_.lanes(), [&](std::size_t i, std::size_t /*thread*/) {
    const auto& [path, staged] = moves[i];
    if (!store_.move(root_ + staged, root_ + path) && !store_.find(root_ + path)) lost[i] = path;
  });
  std::erase(lost, "");
  return lost;
}

void Lake::remove(const std::vector<std::string>& paths) const {
  run_in_parallel(paths.size(), store_.lanes(),
                  [&](std::size_t i, std::size_t /*thread*/) { store_.remove(root_ + paths[i]); });
  if (!store_.is_local()) return;
  // An empty partition's folder goes too.
  for (std::string path : paths) {
    do {
      path.erase(std::min(path.rfind('/'), path.size()));
    } while (path.find('=') != std::string::npos && ::rmdir((root_ + path).c_str()) == 0);
  }
}

}  // namespace culvert::lake
