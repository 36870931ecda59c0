#pragma once

#include <optional>

#include "orchestrator/run/state_keeper.hpp"
#include "orchestrator/store/stream_locks.hpp"

namespace culvert::orchestrator {

/// Keeps in Culvert's home what a destination cannot hold: the state, and where each stream went.
class HomeStateKeeper : public StateKeeper {
 public:
  explicit HomeStateKeeper(Pipeline& pipeline);

  Inspection inspect(const ConfiguredCatalog& catalog) override;
  SavedState begin_sync(ConfiguredCatalog& catalog) override;
  void save(const std::vector<Checkpoint>& checkpoints) override;
  void note_success(const ConfiguredCatalog& catalog) override;
  void rewrite(const ConfiguredCatalog& catalog, const SavedState& state, bool whole) override;

 private:
  ConfiguredCatalog with_real_tables(ConfiguredCatalog catalog);
  void share_tables(const WrittenStreams& before);
  void lock(const ConfiguredCatalog& catalog);

  Home& home_;
  Connector& destination_;
  StoreKey key_;
  std::optional<StreamLocks> locks_;
  WrittenStreams writing_;  ///< The streams of this sync.
};

}  // namespace culvert::orchestrator
