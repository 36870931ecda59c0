#include "orchestrator/run/home_state_keeper.hpp"

#include <algorithm>

#include "orchestrator/terminal/log.hpp"
#include "protocol/temporal.hpp"

namespace culvert::orchestrator {
namespace {

bool has_moved(const ConfiguredStream& stream, const WrittenStreams& written) {
  const auto last = written.find(stream.id());
  return last != written.end() && last->second.table != stream.options.table;
}

bool was_overwritten(const ConfiguredStream& stream, const WrittenStreams& written) {
  const auto last = written.find(stream.id());
  return last != written.end() && last->second.overwritten && !has_moved(stream, written);
}

/// Drops the positions that do not say what the destination holds, or will after this run.
void forget_void_positions(SavedState& state, const ConfiguredCatalog& catalog,
                           const WrittenStreams& written) {
  const ConfiguredStream* restarted = nullptr;
  bool any_continues = false;
  for (const ConfiguredStream& stream : catalog.streams) {
    if (stream.incremental() && !has_moved(stream, written) && !was_overwritten(stream, written)) {
      any_continues = true;
      continue;
    }
    state.streams.erase(stream.id());
    if (stream.incremental()) restarted = &stream;
  }
  if (restarted == nullptr || !state.is_shared()) return;
  if (!any_continues) {
    state = {};
  } else if (state.kind == StateKind::legacy) {
    throw Error(ErrorKind::configuration,
                "stream '{}' must be read from the beginning, but the source keeps one state for "
                "all its streams. Give it a connection of its own, or empty the destination and "
                "run `culvert state clear`",
                restarted->id().label());
  }
}

/// Destinations overwrite by discarding the generations below the minimum. Taking a new one from
/// the clock keeps it rising even if the home is lost.
void assign_generation(ConfiguredStream& stream, const WrittenStreams& written) {
  const auto last = written.find(stream.id());
  stream.generation_id = last == written.end() ? 0 : last->second.generation;
  if (stream.destination_sync_mode == DestinationSyncMode::overwrite ||
      (stream.incremental() && was_overwritten(stream, written))) {
    stream.generation_id = std::max(stream.generation_id + 1, epoch_millis_now() / 1000);
    stream.minimum_generation_id = stream.generation_id;
  }
}

}  // namespace

HomeStateKeeper::HomeStateKeeper(Pipeline& pipeline)
    : home_(pipeline.home()),
      destination_(pipeline.destination()),
      key_{pipeline.connection().name, destination_.config().identity()} {}

Inspection HomeStateKeeper::inspect(const ConfiguredCatalog& catalog) {
  Store* const store = home_.existing_store();
  if (store == nullptr) return {};
  const WrittenStreams written = store->written_streams(key_);
  Inspection inspection{.state = store->state(key_)};
  forget_void_positions(inspection.state, catalog, written);
  for (const auto& entry : written) inspection.streams.push_back({entry.first});
  return inspection;
}

SavedState HomeStateKeeper::begin_sync(ConfiguredCatalog& catalog) {
  lock(catalog);
  Store& store = home_.store();
  const WrittenStreams before = store.written_streams(key_);
  if (before.empty() && store.has_other_state(key_)) {
    log(LogLevel::warning,
        "the saved state belongs to a destination with other settings, so this one starts from "
        "the beginning");
  }
  SavedState state;
  store.change_state(key_, [&](SavedState& saved) {
    forget_void_positions(saved, catalog, before);
    state = saved;
  });
  WrittenStreams now;
  for (ConfiguredStream& stream : catalog.streams) {
    if (stream.incremental() && has_moved(stream, before)) {
      log(LogLevel::warning,
          fmt::format("stream '{}' has another `table:`, so it starts from the beginning",
                      stream.id().label()));
    }
    assign_generation(stream, before);
    now[stream.id()] = {stream.generation_id, stream.options.table,
                        was_overwritten(stream, before)};
  }
  store.save_written_streams(key_, now);
  return state;
}

void HomeStateKeeper::save(const std::vector<Checkpoint>& checkpoints) {
  home_.store().change_state(key_, [&](SavedState& saved) {
    for (const Checkpoint& checkpoint : checkpoints) saved.apply(checkpoint);
  });
}

// Not sooner: until an overwrite has succeeded, the rows may be the only copy of earlier appends.
void HomeStateKeeper::note_success(const ConfiguredCatalog& catalog) {
  WrittenStreams now;
  for (const ConfiguredStream& stream : catalog.streams) {
    now[stream.id()] = {stream.generation_id, stream.options.table,
                        stream.destination_sync_mode == DestinationSyncMode::overwrite};
  }
  home_.store().save_written_streams(key_, now);
}

void HomeStateKeeper::rewrite(const ConfiguredCatalog& catalog, const SavedState& state,
                              bool whole) {
  lock(catalog);
  // The state goes first: if the reset then fails, rows are read again and not lost.
  home_.store().change_state(key_, [&](SavedState& saved) {
    if (whole) saved = {};
    for (const ConfiguredStream& stream : catalog.streams) saved.streams.erase(stream.id());
    for (const Checkpoint& checkpoint : state.checkpoints()) saved.apply(checkpoint);
  });
  if (catalog.options.action == RunAction::reset) write_without_records(destination_, catalog, {});
}

void HomeStateKeeper::lock(const ConfiguredCatalog& catalog) {
  std::vector<StreamId> streams;
  for (const ConfiguredStream& stream : catalog.streams) streams.push_back(stream.id());
  locks_.emplace(home_, key_, streams);
}

}  // namespace culvert::orchestrator
