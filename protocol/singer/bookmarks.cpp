#include "protocol/singer/bookmarks.hpp"

#include <algorithm>
#include <set>

namespace culvert::singer {
namespace {

constexpr std::string_view held_key = "held_bookmarks";

Json& bookmarks_of(Json& state) {
  return state.contains("bookmarks") ? state.at("bookmarks") : state;
}

/// At any depth, because some taps group their bookmarks by account or repository.
void drop(Json& group, const std::set<StreamId>& streams, const TapCatalog& catalog) {
  std::erase_if(group.members(), [&](const Json::Member& member) {
    const auto id = catalog.find(member.first);
    return id && streams.contains(*id);
  });
  for (auto& [name, value] : group.members()) {
    if (!catalog.find(name)) drop(value, streams, catalog);
  }
}

}  // namespace

Bookmarks::Bookmarks(const TapCatalog& catalog, const ConfiguredCatalog& chosen, Json saved) {
  if (std::ranges::none_of(chosen.streams, &ConfiguredStream::incremental)) return;
  const Json held = saved[extension_key][held_key];
  start_ = std::move(saved);
  start_.erase(extension_key);
  // Some taps skip the streams before the one that they were reading.
  start_.erase("currently_syncing");

  std::set<StreamId> void_streams;
  for (const ConfiguredStream& stream : chosen.streams) {
    if (!stream.incremental()) void_streams.insert(stream.id());
  }
  std::vector<Json::Member> restored;
  for (const auto& [name, bookmark] : held.members()) {
    const auto id = catalog.find(name);
    if (!id || chosen.find(*id) == nullptr) {
      held_.set(name, bookmark);
    } else if (void_streams.insert(*id).second && !bookmark.is_null()) {
      restored.emplace_back(name, bookmark);
    }
  }
  drop(bookmarks_of(start_), void_streams, catalog);
  for (auto& [name, bookmark] : restored) bookmarks_of(start_).set(name, std::move(bookmark));
}

void Bookmarks::note_dropped_records(std::string_view stream) {
  if (!held_.contains(stream)) held_.set(stream, bookmarks_of(start_)[stream]);
}

Json Bookmarks::to_save(Json value) const {
  if (value.is_object() && !held_.is_null()) value.at(extension_key).set(held_key, held_);
  return value;
}

}  // namespace culvert::singer
