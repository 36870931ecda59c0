#include "protocol/singer/bookmarks.hpp"

#include <algorithm>

namespace culvert::singer {
namespace {

constexpr std::string_view held_key = "held_bookmarks";

Json& bookmarks_of(Json& state) {
  return state.contains("bookmarks") ? state.at("bookmarks") : state;
}

/// Takes a stream's bookmarks out of `group`, and returns them in their places; null if it has
/// none. They may be at any depth, because some taps group them by account or repository.
Json take(Json& group, const StreamId& stream, const TapCatalog& catalog) {
  Json taken;
  for (auto& [name, value] : group.members()) {
    const auto id = catalog.find(name);
    Json part = !id ? take(value, stream, catalog) : *id == stream ? value : Json();
    if (!part.is_null()) taken.set(name, std::move(part));
  }
  std::erase_if(group.members(),
                [&](const Json::Member& member) { return catalog.find(member.first) == stream; });
  return taken;
}

void put_back(Json& group, const Json& taken) {
  for (const auto& [name, value] : taken.members()) {
    if (group[name].is_object()) {
      put_back(group.at(name), value);
    } else {
      group.set(name, value);
    }
  }
}

}  // namespace

Bookmarks::Bookmarks(const TapCatalog& catalog, const ConfiguredCatalog& chosen, Json saved)
    : catalog_(catalog) {
  if (std::ranges::none_of(chosen.streams, &ConfiguredStream::incremental)) return;
  const Json held = saved[extension_key][held_key];
  start_ = std::move(saved);
  start_.erase(extension_key);
  // Some taps skip the streams before the one that they were reading.
  start_.erase("currently_syncing");

  Json& bookmarks = bookmarks_of(start_);
  for (const auto& [name, earlier] : held.members()) {
    if (const auto id = catalog.find(name); id && chosen.find(*id) != nullptr) {
      take(bookmarks, *id, catalog);
      put_back(bookmarks, earlier);
    } else {
      held_.set(name, earlier);
    }
  }
  for (const ConfiguredStream& stream : chosen.streams) {
    if (!stream.incremental()) take(bookmarks, stream.id(), catalog);
  }
}

void Bookmarks::note_dropped_records(std::string_view stream) {
  if (held_.contains(stream)) return;
  Json bookmarks = bookmarks_of(start_);
  held_.set(stream, take(bookmarks, catalog_.find(stream).value(), catalog_));
}

Json Bookmarks::to_save(Json value) const {
  if (value.is_object() && !held_.is_null()) value.at(extension_key).set(held_key, held_);
  return value;
}

}  // namespace culvert::singer
