#pragma once

#include <optional>
#include <set>
#include <string>

#include "connectors/extract/database.hpp"
#include "connectors/postgres/source/cdc/change_writer.hpp"
#include "connectors/postgres/source/cdc/publication.hpp"
#include "connectors/postgres/source/cdc/stream_state.hpp"

namespace culvert::postgres_source::cdc {

/// One incremental stream during a run. Its errors name it.
class CapturedStream {
 public:
  /// `saved` is null for a stream that is new or was reset.
  CapturedStream(const ConfiguredStream& configured, const Json& saved, Emitter& out);

  const StreamId& id() const { return configured_.id(); }
  const CapturedTable& table() const { return table_; }
  bool keyed() const { return is_keyed(configured_.load_mode()); }
  /// Empty until the table has been read.
  const std::optional<StreamState>& state() const { return state_; }
  bool needs_snapshot() const { return !state_ || state_->stale; }

  /// Takes its table from `tables`. Throws a configuration Error if the changes cannot be captured,
  /// or if some have been missed.
  void bind(const CapturedTables& tables, const Publication& publication);
  /// Throws a configuration Error unless the log from `first` to `last` holds its position.
  void require_position_between(Lsn first, Lsn last, const std::string& slot) const;

  /// Reacts to what has happened to the table without a word in the log.
  void notice_unlogged_changes();
  /// The tables under which its changes can appear in the unread log.
  std::set<Oid> leaves() const;
  void handle(ChangeWriter::Gap gap);
  void advance_to(Lsn lsn) { state_->lsn = std::max(state_->lsn, lsn); }
  /// After the log has been read up to where the table was inspected.
  void adopt_table();

  /// Emits every row of `snapshot`, which is current to `lsn`.
  void read_snapshot(extract::Database& snapshot, Lsn lsn, std::int64_t micros);

 private:
  void check(const Publication& publication);
  void fall_behind(const std::string& reason);
  Error gap_error(std::string_view reason) const;

  const ConfiguredStream& configured_;
  Emitter& out_;
  CapturedTable table_;  ///< With the selected columns and the configured key.
  Oid publication_entry_ = 0;
  std::optional<StreamState> state_;
  std::set<std::string> reported_;
};

}  // namespace culvert::postgres_source::cdc
