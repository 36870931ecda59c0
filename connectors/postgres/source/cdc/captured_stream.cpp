#include "connectors/postgres/source/cdc/captured_stream.hpp"

#include <algorithm>

#include "connectors/postgres/source/cdc/rewrites.hpp"
#include "connectors/shared/extract/read.hpp"

namespace culvert::postgres_source::cdc {

bool can_refresh(const ConfiguredCatalog& catalog) {
  return std::ranges::none_of(catalog.streams, [](const ConfiguredStream& stream) {
    return stream.incremental() && stream.load_mode() == LoadMode::append;
  });
}

CapturedStream::CapturedStream(const ConfiguredStream& configured, const ConfiguredCatalog& catalog,
                               const Json& saved, Emitter& out)
    : configured_(configured),
      refreshable_(can_refresh(catalog)),
      out_(out),
      warnings_(id(), saved["warnings"], out) {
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
  if (!configured_.primary_key.empty()) table.key.clear();
  for (const FieldPath& path : configured_.primary_key) {
    if (path.size() != 1) {
      throw Error(ErrorKind::configuration,
                  "with `replication: cdc` a key is made of whole columns, and '{}' is not one",
                  join(path, "."));
    }
    table.key.push_back(path[0]);
  }
  table.hints.incremental_problem = table_.problem(table.key);
  if (table.hints.incremental_problem.empty()) {
    table.hints.incremental_problem = publication.problem(table_);
  }
  if (!configured_.options.selection.where.empty()) {
    table.hints.incremental_problem = "the log cannot be read with `where`. Use `filter:`";
  }
  table.narrow_to(configured_);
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
  extract::announce_warnings(table_.relation.table, out_);
  const bool rewritten =
      std::ranges::any_of(table_.leaves,
                          [&](const Leaf& leaf) { return state_->has_new_file(leaf); }) &&
      !table_.relation.has_row_before(connection, state_->horizon);
  for (const Lapse& lapse : state_->lapses(table_, *publication_, rewritten)) fall_behind(lapse);
  if (state_->stale) return;
  warnings_.repeat();
  if (state_->lost_partition(table_)) {
    warnings_.add(Warning::about(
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

void CapturedStream::handle(ChangeWriter::Gap gap) {
  switch (gap) {
    case ChangeWriter::Gap::partial_truncate: return fall_behind({"a partition was truncated"});
    case ChangeWriter::Gap::unknown_key:
      return fall_behind({"a change was logged without the key"});
    case ChangeWriter::Gap::other_columns:
      return fall_behind({"a change was logged while a column had another name"});
    case ChangeWriter::Gap::unknown_label:
      return fall_behind({"a change was logged while an enum's value had another name"});
    case ChangeWriter::Gap::unguarded_key:
      return fall_behind({"a row's key changed, and no index keeps that unique"});
    case ChangeWriter::Gap::unchanged_value:
      return fall_behind(
          {"an update left a large value out of the log before the table had REPLICA IDENTITY FULL",
           true});
  }
}

void CapturedStream::fall_behind(const Lapse& lapse) {
  if (!reported_.insert(lapse.reason).second) return;
  if (keyed()) {
    state_->stale = true;
    return out_.warn(Warning::about(id(), WarningCode::table_reread,
                                    lapse.reason + ", so the table is read again"));
  }
  // Reading the table again would double its rows.
  if (!lapse.hides_changes) {
    return warnings_.add(Warning::about(
        id(), WarningCode::columns_changed,
        fmt::format("{}, and the log does not say which rows that changed. To start again, {}",
                    lapse.reason, reread_advice())));
  }
  if (out_.accepts({WarningCode::missed_changes, id()})) return;
  throw Error(ErrorKind::configuration,
              "{}: {}, so changes may be missing. To start again, {}. To carry on without them, "
              "run once with --accept missed_changes",
              extract::stream_context(id()), lapse.reason, reread_advice());
}

void CapturedStream::adopt_table(postgres::Connection& connection) {
  for (const Leaf& leaf : table_.leaves) {
    if (state_->stale || !state_->has_new_file(leaf) || publication_->names(leaf.oid)) continue;
    const bool truncated =
        truncations_.contains(leaf.oid) && truncations_.at(leaf.oid) == leaf.writer;
    if (is_harmless_rewrite(connection, table_, leaf, state_->horizon, truncated)) continue;
    fall_behind({fmt::format("{} was rewritten, and may have been UNLOGGED", leaf.sql_name), true});
  }
  state_ = StreamState::of(table_, *publication_, state_->lsn, &*state_);
}

void CapturedStream::begin_snapshot(const Position& position) {
  const extract::Table& table = table_.relation.table;
  warnings_.clear();
  for (const Warning& warning : table.warnings) {
    // The log never brings the rows that this read does not see.
    if (warning.partial_read) {
      warnings_.add(warning);
    } else {
      out_.warn(warning);
    }
  }
  extract::send_estimate(table, out_);
  // The destination may hold keys from before, and those that this read lacks are gone.
  if (keyed()) out_.send(Truncation{id(), position.to_json()}.to_message());
}

std::int64_t CapturedStream::read_snapshot(const extract::Lane& lane, const extract::Slice& slice,
                                           Position position) const {
  position.advance();
  std::string ending;
  position.append_members(ending, false);
  ending += '}';

  RecordWriter writer(lane.out, id());
  std::int64_t count = 0;
  for (const auto rows = lane.database.scan(table_.relation.table, nullptr, slice); rows->next();
       ++count) {
    std::string& line = writer.begin();
    rows->append_record(line);
    line.pop_back();
    line.append(ending, line.back() == '{' ? 1 : 0);
    writer.end();
  }
  return count;
}

Json CapturedStream::state_json() const {
  if (!state_) return {};
  Json json = state_->to_json();
  if (Json warnings = warnings_.to_json(); !warnings.is_null())
    json.set("warnings", std::move(warnings));
  return json;
}

std::string CapturedStream::reread_advice() const {
  return "run " + command_for("reset", id()) +
         (refreshable_ ? ", or `culvert sync --full-refresh` to keep its history" : "");
}

Error CapturedStream::gap_error(std::string_view reason) const {
  return {ErrorKind::configuration, "{}: {}, so changes are missing. To read it from the start, {}",
          extract::stream_context(id()), reason, reread_advice()};
}

}  // namespace culvert::postgres_source::cdc
