#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "protocol/json.hpp"
#include "protocol/stream_id.hpp"

namespace culvert {

enum class StateKind { stream, global, legacy };

std::string_view to_string(StateKind kind);
std::optional<StateKind> parse_state_kind(std::string_view name);

/// What one STATE message says. The blobs are the source's own, and opaque.
struct Checkpoint {
  StateKind kind = StateKind::stream;
  Json shared;                       ///< GLOBAL's `shared_state`, or LEGACY's `data`.
  std::map<StreamId, Json> streams;  ///< Exactly one for STREAM.

  /// From and to a message's `state` object. Throws a protocol Error if it is malformed.
  static Checkpoint from_json(const Json& state);
  Json to_json() const;

  /// The stream of a STREAM checkpoint; empty for one that covers all streams.
  std::optional<StreamId> stream() const;

  bool operator==(const Checkpoint&) const = default;
};

/// Where a connection stands: its checkpoints, merged.
struct SavedState {
  StateKind kind = StateKind::stream;
  Json shared;
  std::map<StreamId, Json> streams;

  bool empty() const { return shared.is_null() && streams.empty(); }
  /// Whether the streams have one position between them, and so move as a unit.
  bool is_shared() const { return kind != StateKind::stream && !empty(); }
  /// Null if the stream has no state.
  const Json& of(const StreamId& stream) const;

  /// Streams that the checkpoint does not mention keep their state; a null blob removes it.
  void apply(const Checkpoint& checkpoint);
  std::vector<Checkpoint> checkpoints() const;

  /// Makes incremental streams start from the beginning. What the streams share goes too, unless
  /// `others_resume`. Throws a configuration Error that ends in `remedy` if the source keeps one
  /// state for all its streams, so that they cannot part.
  void restart(const std::vector<StreamId>& restarted, bool others_resume, std::string_view remedy);

  /// From and to the content of a `--state` file: an array of `state` objects, or LEGACY's bare
  /// value.
  static SavedState from_json(const Json& json);
  Json to_json() const;
};

}  // namespace culvert
