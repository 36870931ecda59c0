#pragma once

// What a database source implements to get `replication: cdc`.

#include <algorithm>
#include <functional>
#include <vector>

#include "connectors/shared/extract/log/log_stream.hpp"

namespace culvert::extract {

/// A database's log, for one run. Its places are its own: the shared code sees only Positions, and
/// state that it passes on unread.
class ChangeLog {
 public:
  /// Saves the state. It may be called only between transactions.
  using Checkpointer = std::function<void()>;

  virtual ~ChangeLog() = default;

  /// One for each incremental stream of the catalog.
  virtual std::vector<LogStream*> streams() = 0;
  /// Throws unless the log can be read from the saved state on. That state is committed, so the
  /// server may be told to let go of the log before it, unless the run only compares.
  virtual void resume() = 0;

  /// Emits the changes up to the log's present end, for the streams that have a position. Returns a
  /// position after them all.
  virtual Position read_to_end(const Checkpointer& checkpoint) = 0;
  /// A view of all the catalog's tables as of one place in the log.
  virtual Database& take_snapshot() = 0;
  /// As read_to_end(), but up to that place. No later change has the position that it returns.
  virtual Position read_to_snapshot(const Checkpointer& checkpoint) = 0;
  /// A view of the present, for streams that do not follow the log.
  virtual Database& look_at(const ConfiguredCatalog& catalog) = 0;

  /// The part of the GLOBAL state that belongs to no one stream.
  virtual Json shared_state() = 0;
  /// Ends either view, and reports what the server keeps for the connection.
  virtual void close() = 0;
};

/// `read` for a catalog with at least one incremental stream. It brings every stream up to one
/// place in the log: by reading changes if the stream has state, and otherwise from a snapshot that
/// is taken at that place.
void capture_changes(ChangeLog& log, const ConfiguredCatalog& catalog, Emitter& out);

/// How much work a checkpoint should cover: often enough for `commit_every`, and seldom enough to
/// cost nothing. Each lists all the streams.
inline std::int64_t changes_between_checkpoints(std::size_t streams) {
  return std::max<std::int64_t>(10'000, 100 * static_cast<std::int64_t>(streams));
}

/// The hint of a stream that is made of a query.
inline constexpr std::string_view query_has_no_log =
    "a query has no log. Use `read: full_refresh`, or a source with `replication: cursor`";

}  // namespace culvert::extract
