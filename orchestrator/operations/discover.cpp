#include "orchestrator/operations/discover.hpp"

#include <algorithm>

#include "orchestrator/plan/stream_selection.hpp"

namespace culvert::orchestrator {
namespace {

/// A stream entry that matches nothing must not hide the list that would correct it.
std::set<StreamId> selected_streams(Pipeline& pipeline, const Catalog& catalog) {
  const Connection& connection = pipeline.connection();
  std::set<StreamId> ids;
  Connection usable = connection;
  std::erase_if(usable.streams, [&](const StreamEntry& entry) {
    const auto matches = [&](const Stream& stream) {
      return matches_stream(entry.pattern, stream.id);
    };
    if (std::ranges::any_of(catalog.streams, matches)) return false;
    pipeline.warnings().add(WarningCode::setting_ignored,
                            fmt::format("{}: no stream matches '{}'", entry.origin, entry.pattern));
    return true;
  });
  if (usable.streams.empty() && !connection.streams.empty()) return ids;
  for (const SelectedStream& selected : select_streams(usable, catalog, {})) {
    ids.insert(selected.stream->id);
  }
  return ids;
}

}  // namespace

Discovery discover_streams(Pipeline& pipeline) {
  Discovery discovery{pipeline.source().discover()};
  discovery.selected = selected_streams(pipeline, discovery.catalog);
  return discovery;
}

}  // namespace culvert::orchestrator
