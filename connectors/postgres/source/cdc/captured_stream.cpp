#include "connectors/postgres/source/cdc/captured_stream.hpp"

#include "connectors/extract/read.hpp"

namespace culvert::postgres_source::cdc {

CapturedStream::CapturedStream(const ConfiguredStream& configured, const Json& saved, Emitter& out)
    : configured_(configured), out_(out) {
  try {
    if (!saved.is_null()) state_ = StreamState::from_json(saved);
  } catch (const Error& error) {
    throw error.within(extract::stream_context(id()));
  }
}

void CapturedStream::bind(const CapturedTables& tables, const Publication& publication) {
  try {
    if (!tables.contains(id())) throw extract::missing_table_error();
    table_ = tables.at(id());
    check(publication);
  } catch (const Error& error) {
    throw error.within(extract::stream_context(id()));
  }
  publication_entry_ = publication.entry_of(table_);
  if (state_ && state_->table != table_.relation.oid) throw gap_error("the table was replaced");
  if (state_ && state_->publication_entry != publication_entry_) {
    throw gap_error("the table was taken out of the publication, or the publication was changed");
  }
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
  table.narrow_to(configured_);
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

void CapturedStream::notice_unlogged_changes() {
  if (const std::string change = state_->unlogged_change(table_); !change.empty()) {
    fall_behind(change);
  }
  if (state_->lost_partition(table_)) {
    extract::warn_about(
        id(),
        "a partition was dropped or detached, and its rows stay in the destination. "
        "To remove them, run `culvert sync --full-refresh`",
        out_);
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
    case ChangeWriter::Gap::partial_truncate: return fall_behind("a partition was truncated");
    case ChangeWriter::Gap::unknown_key: return fall_behind("a change was logged without the key");
    case ChangeWriter::Gap::absent_column:
      return fall_behind("a change was logged while a column had another name");
    case ChangeWriter::Gap::unchanged_value: break;
  }
  const std::string reason =
      "an update left a large value out of the log before the table had REPLICA IDENTITY FULL";
  if (!keyed()) throw gap_error(reason);
  fall_behind(reason);
}

void CapturedStream::adopt_table() {
  const bool stale = state_->stale;
  state_ = StreamState::of(table_, publication_entry_, state_->lsn);
  state_->stale = stale;
}

void CapturedStream::read_snapshot(extract::Database& snapshot, Lsn lsn, std::int64_t micros) {
  const extract::Table& table = table_.relation.table;
  extract::send_estimate(table, out_);
  Position position = Position::of_snapshot(lsn, micros);
  // The destination may hold keys from before, and those that this read lacks are gone.
  if (keyed()) out_.send(Truncation{id(), position.to_json()}.to_message());
  position.advance();
  std::string ending;
  position.append_members(ending, false);
  ending += '}';

  RecordWriter writer(out_, id());
  for (const auto rows = snapshot.scan(table, nullptr); rows->next(); writer.end()) {
    std::string& line = writer.begin();
    rows->append_record(line);
    line.pop_back();
    line.append(ending, line.back() == '{' ? 1 : 0);
  }
  state_ = StreamState::of(table_, publication_entry_, lsn);
}

/// Reading the table again would double its rows under append, which is a record of the log alone.
void CapturedStream::fall_behind(const std::string& reason) {
  if (keyed()) state_->stale = true;
  if (!reported_.insert(reason).second) return;
  extract::warn_about(id(),
                      reason + (keyed() ? ", so the table is read again"
                                        : ", and the log does not say which rows that changed"),
                      out_);
}

Error CapturedStream::gap_error(std::string_view reason) const {
  return {ErrorKind::configuration,
          "{}: {}, so changes are missing. Run `culvert reset --stream {}` to read it from the "
          "start{}",
          extract::stream_context(id()),
          reason,
          id().label(),
          keyed() ? ", or `culvert sync --full-refresh` to keep its history" : ""};
}

}  // namespace culvert::postgres_source::cdc
