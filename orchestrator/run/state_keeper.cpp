#include "orchestrator/run/state_keeper.hpp"

#include <algorithm>

#include "orchestrator/connector/connector_process.hpp"
#include "orchestrator/run/home_state_keeper.hpp"

namespace culvert::orchestrator {
namespace {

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
    // The destination plans differently for an orchestrator that tracks versions, and it must plan
    // alike here and in the write.
    ConfiguredCatalog versioned = catalog;
    pin_versions(versioned, {});
    return destination_.inspect(versioned);
  }

  SavedState begin_sync(ConfiguredCatalog& catalog, const Review& review) override {
    const Inspection inspection = inspect(catalog);
    review(inspection);
    if (Capabilities::from_spec(destination_.spec()).exclusive)
      rows_ = look_for_rows(catalog.streams);
    pin_versions(catalog, inspection);
    return inspection.state;
  }

  /// It has committed them with the rows.
  void save(const std::vector<Checkpoint>& /*checkpoints*/) override {}
  void note_exposure(const ConfiguredStream& /*stream*/) override {}
  void note_success(const ConfiguredCatalog& /*catalog*/, const RunReport& /*report*/) override {}

  bool holds_rows(const ConfiguredStream& stream) override {
    return (rows_ ? *rows_ : look_for_rows({stream})).contains(stream.id());
  }

  void rewrite(const ConfiguredCatalog& catalog, const SavedState& state, bool /*whole*/) override {
    write_without_records(destination_, catalog, state);
  }

 private:
  /// Asks the destination which of the streams have stored rows.
  std::set<StreamId> look_for_rows(const std::vector<ConfiguredStream>& streams) {
    RunOptions options = destination_.connection().run_options();
    options.ignore_state = options.look_for_rows = true;
    std::set<StreamId> found;
    for (const Inspection::Stream& stream : inspect({streams, options}).streams) {
      if (stream.has_rows) found.insert(stream.id);
    }
    return found;
  }

  Connector& destination_;
  /// That answer, kept from before the write if the destination cannot answer during one.
  std::optional<std::set<StreamId>> rows_;
};

}  // namespace

std::vector<TableEffect> write_without_records(Connector& destination,
                                               const ConfiguredCatalog& catalog,
                                               const SavedState& state) {
  ConnectorProcess process(destination, {Verb::write, catalog});
  for (const Checkpoint& checkpoint : state.checkpoints()) {
    process.send(state_message(checkpoint.to_json(), 0));
  }
  for (const ConfiguredStream& stream : catalog.streams) {
    process.send(StatusTrace{stream.id(), StreamStatus::complete}.to_message());
  }
  std::vector<TableEffect> effects;
  process.run_to_end([&](const Message& message) {
    if (auto effect = TableEffect::from_message(message.json))
      effects.push_back(std::move(*effect));
  });
  const std::optional<Error> failure = process.failure();
  if (!failure) return effects;
  // A destination lists its effects just before it commits them.
  if (process.reported_failure() || effects.empty() || catalog.options.dry_run)
    throw Error(*failure);
  throw Error(ErrorKind::commit_unknown,
              "{}. Its commit may or may not have happened. Running this again is safe",
              failure->what());
}

std::unique_ptr<StateKeeper> make_state_keeper(Pipeline& pipeline) {
  Connector& destination = pipeline.destination();
  destination.prepare();
  if (Capabilities::from_spec(destination.spec()).state) {
    return std::make_unique<DestinationStateKeeper>(destination);
  }
  return std::make_unique<HomeStateKeeper>(pipeline);
}

}  // namespace culvert::orchestrator
