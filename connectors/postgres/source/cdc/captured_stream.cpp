#include "connectors/postgres/source/cdc/captured_stream.hpp"

#include <algorithm>

#include "connectors/postgres/source/cdc/rewrites.hpp"
#include "connectors/shared/extract/read.hpp"

namespace culvert::postgres_source::cdc {

CapturedStream::CapturedStream(const ConfiguredStream& configured, const ConfiguredCatalog& catalog,
                               const Json& saved, Emitter& out)
    : LogStream(configured, catalog, saved, out) {
  try {
    if (!saved.is_null()) state_ = StreamState::from_json(saved);
  } catch (const Error& error) {
    throw error.within(extract::stream_context(id()));
  }
}

void CapturedStream::bind(const CapturedTables& tables,
                          std::shared_ptr<const Publication> publication) {
  publication_ = std::move(publication);
  try {
    if (!tables.contains(id())) throw extract::missing_table_error();
    table_ = tables.at(id());
    check(*publication_);
  } catch (const Error& error) {
    throw error.within(extract::stream_context(id()));
  }
  if (state_ && state_->table != table_.relation.oid) throw gap_error("the table was replaced");
  if (state_ && state_->publication_entry != publication_->entry_of(table_)) {
    throw gap_error("the table was taken out of the publication, or the publication was changed");
  }
}

void CapturedStream::excuse_publication(const Publication& before, const Publication& after) {
  if (state_) state_->excuse_publication(before, after);
}

void CapturedStream::check(const Publication& publication) {
  extract::Table& table = table_.relation.table;
  choose_key(table);
  table.hints.incremental_problem = table_.problem(table.key);
  if (table.hints.incremental_problem.empty()) {
    table.hints.incremental_problem = publication.problem(table_);
  }
  narrow(table);
  if (!keyed()) table_.unique_keys.clear();  // An append matches no change with an earlier row.
}

void CapturedStream::require_position_between(Lsn first, Lsn last, const std::string& slot) const {
  if (state_->lsn < first) {
    throw gap_error(fmt::format(
        "the replication slot '{}' has moved on to {}, past the saved position {} (does another "
        "connection use it?)",
        slot, format_lsn(first), format_lsn(state_->lsn)));
  }
  if (state_->lsn > last) {
    throw gap_error(
        fmt::format("the log ends at {}, before the saved position {} (was the server "
                    "restored from a backup?)",
                    format_lsn(last), format_lsn(state_->lsn)));
  }
}

void CapturedStream::notice_unlogged_changes(postgres::Connection& connection) {
  extract::announce_warnings(table_.relation.table, out());
  const bool rewritten =
      std::ranges::any_of(table_.leaves,
                          [&](const Leaf& leaf) { return state_->has_new_file(leaf); }) &&
      !table_.relation.has_row_before(connection, state_->horizon);
  for (const Lapse& lapse : state_->lapses(table_, *publication_, rewritten)) fall_behind(lapse);
  if (is_stale()) return;
  standing_warnings().repeat();
  if (state_->lost_partition(table_)) {
    standing_warnings().add(Warning::about(
        id(), WarningCode::stale_rows,
        "a partition was dropped or detached, and its rows stay in the destination. To remove "
        "them, " +
            reread_advice()));
  }
}

std::set<Oid> CapturedStream::leaves() const {
  std::set<Oid> all;
  for (const auto& leaf : state_->leaves) all.insert(leaf.first);
  for (const Leaf& leaf : table_.leaves) all.insert(leaf.oid);
  return all;
}

void CapturedStream::adopt_table(postgres::Connection& connection) {
  for (const Leaf& leaf : table_.leaves) {
    if (is_stale() || !state_->has_new_file(leaf) || publication_->names(leaf.oid)) continue;
    const bool truncated =
        truncations_.contains(leaf.oid) && truncations_.at(leaf.oid) == leaf.writer;
    if (is_harmless_rewrite(connection, table_, leaf, state_->horizon, truncated)) continue;
    fall_behind({fmt::format("{} was rewritten, and may have been UNLOGGED", leaf.sql_name), true});
  }
  state_ = StreamState::of(table_, *publication_, state_->lsn, &*state_);
}

}  // namespace culvert::postgres_source::cdc
