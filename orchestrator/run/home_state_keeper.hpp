#pragma once

#include <optional>
#include <set>

#include "orchestrator/run/state_keeper.hpp"
#include "orchestrator/store/stream_locks.hpp"

namespace culvert::orchestrator {

/// Keeps in Culvert's home what a destination cannot hold: the state, and where each stream went.
class HomeStateKeeper : public StateKeeper {
 public:
  explicit HomeStateKeeper(Pipeline& pipeline);

  Inspection inspect(const ConfiguredCatalog& catalog) override;
  SavedState begin_sync(ConfiguredCatalog& catalog, const Review& review) override;
  void save(const std::vector<Checkpoint>& checkpoints) override;
  bool holds_rows(const ConfiguredStream& stream) override;
  void note_exposure(const ConfiguredStream& stream) override;
  void note_success(const ConfiguredCatalog& catalog, const RunReport& report) override;
  void rewrite(const ConfiguredCatalog& catalog, const SavedState& state, bool whole) override;

 private:
  /// Those whose tables are still there. Throws a configuration Error if `real` would harm one.
  std::vector<Inspection::Stream> streams_of(const WrittenStreams& written,
                                             const ConfiguredCatalog& real) const;
  ConfiguredCatalog with_real_tables(ConfiguredCatalog catalog);
  void warn_of_earlier_rows(const ConfiguredStream& stream, const std::string& conflict,
                            WrittenStream& written);
  void share_tables(const WrittenStreams& before);
  void lock(const ConfiguredCatalog& catalog);

  Home& home_;
  Connector& destination_;
  WarningLog& warnings_;
  StoreKey key_;
  std::set<StreamId> vanished_;  ///< The destination says that it has no table for them.
  std::optional<StreamLocks> locks_;
  WrittenStreams writing_;  ///< The streams of this sync.
};

}  // namespace culvert::orchestrator
