#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "connectors/postgres/source/cdc/change_writer.hpp"
#include "connectors/postgres/source/cdc/publication.hpp"
#include "connectors/postgres/source/cdc/stream_state.hpp"
#include "connectors/shared/extract/database.hpp"
#include "connectors/shared/extract/lanes.hpp"
#include "connectors/shared/extract/standing_warnings.hpp"

namespace culvert::postgres_source::cdc {

/// Whether --full-refresh can read the tables again. It takes all the streams, since they share a
/// state, and would double an append's rows.
bool can_refresh(const ConfiguredCatalog& catalog);

/// One incremental stream during a run. Its errors name it.
class CapturedStream {
 public:
  /// `saved` is null for a stream that is new or was reset.
  CapturedStream(const ConfiguredStream& configured, const ConfiguredCatalog& catalog,
                 const Json& saved, Emitter& out);

  const StreamId& id() const { return configured_.id(); }
  const ConfiguredStream& configured() const { return configured_; }
  const CapturedTable& table() const { return table_; }
  bool keyed() const { return is_keyed(configured_.load_mode()); }
  /// Empty until the table has been read.
  const std::optional<StreamState>& state() const { return state_; }
  bool needs_snapshot() const { return !state_ || state_->stale; }

  /// Takes its table from `tables`. Throws a configuration Error if the changes cannot be captured,
  /// or if some have been missed.
  void bind(const CapturedTables& tables, std::shared_ptr<const Publication> publication);
  void excuse_publication(const Publication& before, const Publication& after);
  /// Throws a configuration Error unless the log from `first` to `last` holds its position.
  void require_position_between(Lsn first, Lsn last, const std::string& slot) const;

  /// Reacts to what has happened to the table without a word in the log.
  void notice_unlogged_changes(postgres::Connection& connection);
  /// The tables under which its changes can appear in the unread log.
  std::set<Oid> leaves() const;
  void handle(ChangeWriter::Gap gap);
  /// The one reaction to whatever the log cannot describe. A keyed stream is read again. An append
  /// cannot be, so it fails if changes may be missing, and otherwise warns from now on.
  void fall_behind(const Lapse& lapse);
  void note_truncation(Oid leaf, std::uint32_t transaction) { truncations_[leaf] = transaction; }
  void advance_to(Lsn lsn) { state_->lsn = std::max(state_->lsn, lsn); }
  /// After the log has been read up to where the table was inspected.
  void adopt_table(postgres::Connection& connection);

  // A snapshot at `position`, in three steps.
  void begin_snapshot(const Position& position);
  /// Emits the rows, and returns their number. Several threads may call it at once.
  std::int64_t read_snapshot(const extract::Lane& lane, const extract::Slice& slice,
                             Position position) const;
  void end_snapshot(Lsn lsn) { state_ = StreamState::of(table_, *publication_, lsn, nullptr); }

  /// Null until the table has been read.
  Json state_json() const;

 private:
  void check(const Publication& publication);
  std::string reread_advice() const;
  Error gap_error(std::string_view reason) const;

  const ConfiguredStream& configured_;
  bool refreshable_;
  Emitter& out_;
  CapturedTable table_;  ///< With the selected columns and the configured key.
  std::shared_ptr<const Publication> publication_;
  std::optional<StreamState> state_;
  extract::StandingWarnings warnings_;
  std::set<std::string> reported_;
  std::map<Oid, std::uint32_t> truncations_;  ///< The last transaction that truncated each leaf.
};

}  // namespace culvert::postgres_source::cdc
