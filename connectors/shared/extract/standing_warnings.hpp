#pragma once

#include <string>
#include <vector>

#include "connectors/sdk/emitter.hpp"
#include "protocol/catalog.hpp"
#include "protocol/warning.hpp"

namespace culvert::extract {

/// Warnings about rows that an incremental stream has missed for good. They are part of its state,
/// so every run gives them until the stream is read from the start, or one run accepts them.
class StandingWarnings {
 public:
  /// `saved` is an earlier to_json(), or null.
  StandingWarnings(const StreamId& stream, const Json& saved, Emitter& out);

  /// Gives the warning now, and keeps it.
  void add(const Warning& warning);
  /// Gives those that were saved.
  void repeat();
  void clear() { warnings_.clear(); }

  /// Null if there are none.
  Json to_json() const;

 private:
  Emitter& out_;
  std::vector<Warning> warnings_;
};

/// "run `culvert ...`": what reads the stream from the start without doubling its rows.
std::string reread_advice(const ConfiguredStream& stream);

}  // namespace culvert::extract
