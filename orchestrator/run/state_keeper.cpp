#include "orchestrator/run/state_keeper.hpp"

#include <algorithm>

#include "orchestrator/connector/connector_process.hpp"
#include "orchestrator/store/stream_locks.hpp"
#include "orchestrator/terminal/log.hpp"
#include "protocol/temporal.hpp"

namespace culvert::orchestrator {
namespace {

/// A `write` with no records.
void write_without_records(Connector& destination, const ConfiguredCatalog& catalog,
                           const SavedState& state) {
  ConnectorProcess process(destination, {Verb::write, catalog});
  for (const Checkpoint& checkpoint : state.checkpoints()) {
    process.send(state_message(checkpoint.to_json(), 0));
  }
  for (const ConfiguredStream& stream : catalog.streams) {
    process.send(StatusTrace{stream.id(), StreamStatus::complete}.to_message());
  }
  process.run_to_end([](const Message&) {});
  if (const auto failure = process.failure()) throw Error(*failure);
}

/// Makes the write fail if another run has moved the state since it was read.
void pin_versions(ConfiguredCatalog& catalog, const Inspection& inspection) {
  std::map<StreamId, std::int64_t> versions;
  for (const Inspection::Stream& stream : inspection.streams) {
    versions[stream.id] = stream.state_version;
  }
  for (ConfiguredStream& stream : catalog.streams) {
    stream.options.state_version = versions[stream.id()];
  }
  catalog.options.shared_state_version = inspection.shared_state_version;
}

class DestinationStateKeeper : public StateKeeper {
 public:
  explicit DestinationStateKeeper(Connector& destination) : destination_(destination) {}

  Inspection inspect(const ConfiguredCatalog& catalog) override {
    return destination_.inspect(catalog);
  }

  SavedState begin_sync(ConfiguredCatalog& catalog) override {
    const Inspection inspection = inspect(catalog);
    pin_versions(catalog, inspection);
    return inspection.state;
  }

  /// It has committed them with the rows.
  void save(const std::vector<Checkpoint>& /*checkpoints*/) override {}

  void rewrite(const ConfiguredCatalog& catalog, const SavedState& state, bool /*whole*/) override {
    write_without_records(destination_, catalog, state);
  }

 private:
  Connector& destination_;
};

class HomeStateKeeper : public StateKeeper {
 public:
  explicit HomeStateKeeper(Pipeline& pipeline)
      : home_(pipeline.home()),
        destination_(pipeline.destination()),
        key_{pipeline.connection().name, destination_.config().identity()} {}

  Inspection inspect(const ConfiguredCatalog& /*catalog*/) override {
    Store* const store = home_.existing_store();
    if (store == nullptr) return {};
    Inspection inspection{.state = store->state(key_)};
    for (const auto& entry : store->generations(key_)) inspection.streams.push_back({entry.first});
    return inspection;
  }

  SavedState begin_sync(ConfiguredCatalog& catalog) override {
    lock(catalog);
    Store& store = home_.store();
    if (store.generations(key_).empty() && store.has_other_state(key_)) {
      log(LogLevel::warning,
          "the saved state belongs to a destination with other settings, so this one starts from "
          "the beginning");
    }
    assign_generations(catalog);
    // After a full refresh, an older position no longer says what the destination holds.
    SavedState state = store.state(key_);
    const auto forget_refreshed = [&](SavedState& saved) {
      return std::erase_if(saved.streams, [&](const auto& entry) {
        const ConfiguredStream* const stream = catalog.find(entry.first);
        return stream != nullptr && !stream->incremental();
      });
    };
    if (forget_refreshed(state) > 0) store.change_state(key_, forget_refreshed);
    return state;
  }

  void save(const std::vector<Checkpoint>& checkpoints) override {
    home_.store().change_state(key_, [&](SavedState& saved) {
      for (const Checkpoint& checkpoint : checkpoints) saved.apply(checkpoint);
    });
  }

  void rewrite(const ConfiguredCatalog& catalog, const SavedState& state, bool whole) override {
    lock(catalog);
    // The state goes first: if the reset then fails, rows are read again and not lost.
    home_.store().change_state(key_, [&](SavedState& saved) {
      if (whole) saved = {};
      for (const ConfiguredStream& stream : catalog.streams) saved.streams.erase(stream.id());
      for (const Checkpoint& checkpoint : state.checkpoints()) saved.apply(checkpoint);
    });
    if (catalog.options.action == RunAction::reset)
      write_without_records(destination_, catalog, {});
  }

 private:
  void lock(const ConfiguredCatalog& catalog) {
    std::vector<StreamId> streams;
    for (const ConfiguredStream& stream : catalog.streams) streams.push_back(stream.id());
    locks_.emplace(home_, key_, streams);
  }

  /// Destinations overwrite by discarding the generations below the minimum. Taking a new one from
  /// the clock keeps it rising even if the home is lost.
  void assign_generations(ConfiguredCatalog& catalog) {
    const Store::Generations before = home_.store().generations(key_);
    Store::Generations changed;
    for (ConfiguredStream& stream : catalog.streams) {
      const auto known = before.find(stream.id());
      stream.generation_id = known == before.end() ? 0 : known->second;
      if (stream.destination_sync_mode == DestinationSyncMode::overwrite) {
        stream.generation_id = std::max(stream.generation_id + 1, epoch_millis_now() / 1000);
        stream.minimum_generation_id = stream.generation_id;
      } else if (known != before.end()) {
        continue;
      }
      changed[stream.id()] = stream.generation_id;
    }
    if (!changed.empty()) home_.store().save_generations(key_, changed);
  }

  Home& home_;
  Connector& destination_;
  StoreKey key_;
  std::optional<StreamLocks> locks_;
};

}  // namespace

std::unique_ptr<StateKeeper> make_state_keeper(Pipeline& pipeline) {
  Connector& destination = pipeline.destination();
  destination.prepare();
  if (Capabilities::from_spec(destination.spec()).state) {
    return std::make_unique<DestinationStateKeeper>(destination);
  }
  return std::make_unique<HomeStateKeeper>(pipeline);
}

}  // namespace culvert::orchestrator
