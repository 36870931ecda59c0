#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "orchestrator/connection/connection.hpp"
#include "orchestrator/plan/field_names.hpp"
#include "orchestrator/transform/record_transform.hpp"
#include "protocol/catalog.hpp"

namespace culvert::orchestrator {

/// What the command line adds to a connection.
struct SyncOptions {
  std::vector<std::string> streams;  ///< Globs. Empty: all of the connection's.
  bool full_refresh = false;
  std::set<StreamId> done;     ///< Finished by an earlier attempt of this run.
  bool list_refusals = false;  ///< Plan the other streams, as `on_stream_error: continue` does.
  bool source_is_indivisible = false;  ///< As an earlier attempt of this run has found.
  bool accepts_schema = false;
  std::optional<std::int64_t> limit;  ///< Of a sample.
  // The cursor's range in a backfill.
  std::optional<std::string> from;
  std::optional<std::string> to;
  RunAction action = RunAction::sync;  ///< Or one that compares.
  bool following = false;              ///< The run is one of many in quick succession.
  bool trims = true;                   ///< It applies `keep_raw` and `keep_history`.

  bool is_backfill() const { return from || to; }
};

struct PlannedStream {
  ConfiguredStream for_source;
  ConfiguredStream for_destination;  ///< Its schema describes the filtered records.
  WriteMode write = WriteMode::overwrite;
  RecordTransform transform;
  bool may_be_emptied = false;  ///< `allow_empty: true` is written out.
  bool is_named = false;        ///< The connection names it, and not just by a glob.

  const StreamId& id() const { return for_source.id(); }
  bool incremental() const { return for_source.incremental(); }
};

/// A stream that cannot be synced as it is configured.
struct Refusal {
  StreamId stream;
  Error error;
  std::string source_problem;  ///< Empty unless the cause is one that the source has named.
};

/// What one run will do. Making it starts no process and changes nothing.
class SyncPlan {
 public:
  /// Throws a configuration Error, with the remedy, for whatever cannot be done.
  SyncPlan(const Connection& connection, const Catalog& discovered, const Json& destination_spec,
           const SyncOptions& options, const EarlierChoices& earlier = {},
           const Capabilities& source = {});

  const std::vector<PlannedStream>& streams() const { return streams_; }
  const Capabilities& capabilities() const { return capabilities_; }
  const RunOptions& run_options() const { return run_options_; }
  const std::vector<Warning>& warnings() const { return warnings_; }
  /// The streams that the run goes on without.
  const std::vector<Refusal>& refusals() const { return refusals_; }
  const CommitInterval& commit_every() const { return commit_every_; }
  /// Makes the run commit only at its end.
  void commit_once() { commit_every_ = {}; }
  bool has_incremental_stream() const;
  bool is_following() const { return following_; }
  /// The most records of each stream, if the run loads a sample.
  std::optional<std::int64_t> limit() const { return limit_; }

  /// An index into streams(). Some sources leave out the namespace; the name serves if it is
  /// unique.
  std::optional<std::size_t> find(const StreamId& id) const;
  /// Whether the source offers this stream and the run does not take it.
  bool skips(const StreamId& id) const;

  ConfiguredCatalog source_catalog() const;
  ConfiguredCatalog destination_catalog() const;

  /// The part of `saved` from which the source is to resume.
  SavedState state_to_resume(SavedState saved) const;
  /// Throws a configuration Error if --stream would part streams that share a state of this kind.
  void require_whole_connection(StateKind kind) const;

 private:
  std::vector<PlannedStream> streams_;
  /// Every name by which a discovered stream is known; no index if the stream is skipped.
  std::map<StreamId, std::optional<std::size_t>> indexes_;
  Capabilities capabilities_;
  RunOptions run_options_;
  CommitInterval commit_every_;
  std::optional<std::int64_t> limit_;
  bool following_;
  bool narrowed_ = false;
  std::vector<Warning> warnings_;
  std::vector<Refusal> refusals_;
};

}  // namespace culvert::orchestrator
