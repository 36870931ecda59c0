#pragma once

#include <memory>
#include <string>
#include <vector>

#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/run/state_keeper.hpp"

namespace culvert::orchestrator {

/// Shows and changes what a connection has saved. It never starts the source.
class StateEdit {
 public:
  /// `patterns` are those of --stream. `incoming` is the state that replace() will set: its streams
  /// count as the connection's even if they have never been synced.
  StateEdit(Pipeline& pipeline, const std::vector<std::string>& patterns, SavedState incoming = {});

  const std::vector<StreamId>& streams() const { return streams_; }
  /// Of those streams, with the shared part if there is one.
  SavedState saved() const;

  /// With nothing incoming, it clears the state.
  void replace();
  /// Throws a configuration Error if reset() would.
  void require_resettable() const;
  void reset();

 private:
  void require_new_stream_named(const StreamId& stream, std::vector<std::string> patterns) const;
  void require_separable() const;
  void carry_out(RunAction action, const std::string& command, const SavedState& state);

  Pipeline& pipeline_;
  std::unique_ptr<StateKeeper> keeper_;
  Inspection inspection_;
  SavedState incoming_;
  std::vector<StreamId> streams_;
  bool whole_ = true;
};

}  // namespace culvert::orchestrator
