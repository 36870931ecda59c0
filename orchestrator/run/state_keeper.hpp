#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/run/run_report.hpp"
#include "protocol/catalog.hpp"
#include "protocol/state.hpp"

namespace culvert::orchestrator {

/// Where a connection's state lives: in the destination if it can hold state, otherwise in
/// Culvert's home.
class StateKeeper {
 public:
  virtual ~StateKeeper() = default;

  /// Changes nothing. With no streams in the catalog, it lists all that the connection has written.
  virtual Inspection inspect(const ConfiguredCatalog& catalog) = 0;

  /// Returns the saved state, and completes `catalog` for a sync: with the versions or the locks
  /// that keep other runs from moving that state, and with generations. `review` sees what is
  /// stored before anything changes, and may throw.
  using Review = std::function<void(const Inspection&)>;
  virtual SavedState begin_sync(ConfiguredCatalog& catalog, const Review& review) = 0;
  /// Keeps checkpoints that the destination has echoed.
  virtual void save(const std::vector<Checkpoint>& checkpoints) = 0;
  /// During a sync: whether earlier runs have left rows of the stream in the destination.
  virtual bool holds_rows(const ConfiguredStream& stream) = 0;
  /// During a sync: from now on the destination may keep rows of the stream, even if the run fails.
  virtual void note_exposure(const ConfiguredStream& stream) = 0;
  /// After a sync of all the catalog's streams, which `report` lists in the same order.
  virtual void note_success(const ConfiguredCatalog& catalog, const RunReport& report) = 0;

  /// Carries out the catalog's action, reset or set_state, on its streams, with `state` as the new
  /// state. `whole` says that they are all of the connection's.
  virtual void rewrite(const ConfiguredCatalog& catalog, const SavedState& state, bool whole) = 0;
};

std::unique_ptr<StateKeeper> make_state_keeper(Pipeline& pipeline);

/// Runs a `write` that carries only `state`, and returns what it says that it did.
std::vector<TableEffect> write_without_records(Connector& destination,
                                               const ConfiguredCatalog& catalog,
                                               const SavedState& state);

}  // namespace culvert::orchestrator
