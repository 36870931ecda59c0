#include "connectors/mysql/source/cdc/followers.hpp"

#include <algorithm>

namespace culvert::mysql_source::cdc {
namespace {

using binlog::Statement;

template <typename Map>
std::vector<typename Map::mapped_type> values_at(const Map& map, const StreamId& key) {
  std::vector<typename Map::mapped_type> values;
  for (auto [entry, end] = map.equal_range(key); entry != end; ++entry)
    values.push_back(entry->second);
  return values;
}

/// Whether columns may have moved to other places.
bool rearranges(const Statement& statement) {
  return !statement.obscure_clause.empty() ||
         std::ranges::any_of(statement.columns, [](const binlog::ColumnChange& change) {
           return change.after || change.kind == binlog::ColumnChange::Kind::drop;
         });
}

}  // namespace

Followers::Followers(const std::vector<CapturedStream*>& streams, Connection& connection,
                     const LogSettings& settings, Emitter& out)
    : settings_(settings), charsets_(connection), indirect_writes_(connection, settings) {
  for (CapturedStream* stream : streams) {
    writers_.try_emplace(settings.comparable(stream->id()), *stream, connection, charsets_, out);
    for (const Cascade& cascade : stream->cascades())
      watchers_.emplace(settings.comparable(cascade.parent), Watcher{stream, &cascade});
  }
}

Statement Followers::parse(const binlog::Query& query) {
  const bool is_ascii = std::ranges::none_of(query.text, [](char c) { return (c & 0x80) != 0; });
  Charset* const charset = is_ascii ? nullptr : charsets_.of_collation(query.collation);
  if (charset == nullptr) return Statement::parse(query);
  binlog::Query converted = query;
  charset->append_utf8(converted.text.erase(), query.text);
  return Statement::parse(converted);
}

ChangeWriter* Followers::writer_of(const StreamId& table) {
  const auto found = writers_.find(settings_.comparable(table));
  return found == writers_.end() ? nullptr : &found->second;
}

void Followers::apply(const binlog::TableMap& map, extract::Position& /*position*/) {
  (maps_[map.number] = map).table = settings_.comparable(map.table);
}

void Followers::apply(const binlog::RowChanges& changes, extract::Position& position) {
  // An empty event may end a statement.
  if (changes.images.empty()) return;
  const auto found = maps_.find(changes.table);
  if (found == maps_.end()) throw binlog::damage_error("a change is of no table");
  const binlog::TableMap& map = found->second;
  if (const auto writer = writers_.find(map.table); writer != writers_.end()) {
    changed_.insert(&writer->second.stream());
    writer->second.write(changes, map, position);
  }
  for (const auto& [stream, cascade] : values_at(watchers_, map.table)) {
    if (!cascade->is_set_off_by(changes, map)) continue;
    stream->miss_cascade(fmt::format("a row of '{}' {}", cascade->parent.label(),
                                     cascade->is_delete ? "was deleted" : "got another key"));
  }
}

void Followers::apply(const Statement& statement, extract::Position& position) {
  if (statement.kind == Statement::Kind::rollback_to_savepoint) undo_group();
  if (statement.kind == Statement::Kind::alter) alter(statement);
  if (statement.kind == Statement::Kind::write) notice_write(statement);
  if (statement.kind == Statement::Kind::truncate && !statement.tables.empty()) {
    if (ChangeWriter* const writer = writer_of(statement.tables[0])) writer->truncate(position);
  }
  for (const StreamId& table : statement.replaced) replace(table);
}

void Followers::alter(const Statement& statement) {
  if (ChangeWriter* const writer = writer_of(statement.tables[0])) {
    writer->stream().alter(statement);
    writer->forget_shape();
  }
  for (const auto& [stream, cascade] :
       values_at(watchers_, settings_.comparable(statement.tables[0]))) {
    // Cascades are known as they are now, and updates by their columns' present places.
    if (statement.drops_constraint || (!cascade->is_delete && rearranges(statement)))
      stream->miss_cascade(fmt::format("'{}' was altered", cascade->parent.label()));
  }
}

void Followers::replace(const StreamId& table) {
  const StreamId name = settings_.comparable(table);
  for (auto& [id, writer] : writers_) {
    if (id.space != name.space || (!name.name.empty() && id.name != name.name)) continue;
    writer.stream().lose_track("it was renamed, dropped or swapped for another table");
    writer.forget_shape();
  }
  doubt_cascades(table, "was replaced");
}

void Followers::doubt_cascades(const StreamId& parent, std::string_view event) {
  for (const Watcher& watcher : values_at(watchers_, settings_.comparable(parent)))
    watcher.stream->miss_cascade(fmt::format("'{}' {}", parent.label(), event));
}

void Followers::notice_write(const Statement& statement) {
  std::set<StreamId> targets;
  for (const StreamId& table : statement.tables) targets.insert(settings_.comparable(table));
  std::map<std::string, bool> reached;
  for (auto& [id, writer] : writers_) {
    if (!reached.contains(id.space))
      reached[id.space] = indirect_writes_.may_reach(statement, id.space);
    if (!targets.contains(id) && !reached[id.space]) continue;
    writer.stream().fall_behind(
        {"a statement that may have changed it was logged in place of its rows (every session "
         "needs binlog_format = ROW. With the TRIGGER privilege, Culvert can tell which statements "
         "are harmless)",
         true});
  }
  for (const StreamId& table : targets) doubt_cascades(table, "was changed by a statement");
}

void Followers::undo_group() {
  for (CapturedStream* stream : changed_)
    stream->fall_behind({"changes to it were logged and then rolled back", true});
}

void Followers::end_group() {
  maps_.clear();
  changed_.clear();
}

void Followers::miss_changes(const std::string& reason) {
  for (auto& entry : writers_) entry.second.stream().fall_behind({reason, true});
}

}  // namespace culvert::mysql_source::cdc
