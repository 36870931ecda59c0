#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "connectors/postgres/source/cdc/publication.hpp"
#include "connectors/postgres/source/cdc/stream_state.hpp"

namespace culvert::postgres_source::cdc {

/// A stream, with all that decides what the log carries of its table.
class CapturedStream final : public extract::LogStream {
 public:
  CapturedStream(const ConfiguredStream& configured, const ConfiguredCatalog& catalog,
                 const Json& saved, Emitter& out);

  const CapturedTable& table() const { return table_; }
  const extract::Table& source_table() const override { return table_.relation.table; }
  /// Empty until the table has been read.
  const std::optional<StreamState>& state() const { return state_; }
  bool has_position() const override { return state_.has_value(); }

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
  void note_truncation(Oid leaf, std::uint32_t transaction) { truncations_[leaf] = transaction; }
  void advance_to(Lsn lsn) { state_->lsn = std::max(state_->lsn, lsn); }
  /// After the log has been read up to where the table was inspected.
  void adopt_table(postgres::Connection& connection);
  void note_snapshot(Lsn lsn) { snapshot_lsn_ = lsn; }

 private:
  void check(const Publication& publication);
  void start_at_snapshot() override {
    state_ = StreamState::of(table_, *publication_, snapshot_lsn_, nullptr);
  }
  Json table_state() const override { return state_->to_json(); }

  CapturedTable table_;  ///< With the selected columns and the configured key.
  std::shared_ptr<const Publication> publication_;
  std::optional<StreamState> state_;
  std::map<Oid, std::uint32_t> truncations_;  ///< The last transaction that truncated each leaf.
  Lsn snapshot_lsn_ = 0;
};

}  // namespace culvert::postgres_source::cdc
