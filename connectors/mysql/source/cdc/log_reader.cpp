#include "connectors/mysql/source/cdc/log_reader.hpp"

#include "connectors/mysql/source/cdc/prepared_changes.hpp"

namespace culvert::mysql_source::cdc {
namespace {

using binlog::Statement;

class LogReader {
 public:
  LogReader(const mysql::Server& server, SharedState& state, const LogEnd& target,
            Followers& followers, const extract::ChangeLog::Checkpointer& checkpoint)
      : server_(server),
        state_(state),
        target_(target),
        followers_(followers),
        checkpoint_(checkpoint) {
    state.place.file.empty() ? dump_.emplace(server, state.gtids.value())
                             : dump_.emplace(server, state.place);
  }

  bool read() {
    const binlog::Decoder::Handler handler = [this](const binlog::Event& event) {
      std::visit([this](const auto& content) { handle(content); }, event);
    };
    while (!finished_ && dump_->next(handler)) continue;
    // A dump that is killed ends as if the log did.
    const bool is_short = !finished_ && !state_.place.file.empty() &&
                          FilePlace{here_.file, dump_->offset()}.is_before(target_.place);
    if (group_ || is_short) throw cut_off_error();
    return !is_other_file_;
  }

 private:
  struct Group {
    binlog::GroupStart start;
    extract::Position position;
    std::optional<PreparedChanges> prepared = {};  ///< Of an XA transaction.
    std::string xid = {};
  };

  void handle(const binlog::FileStart& start) {
    abandon_group();
    is_other_file_ = finished_ =
        here_.file.empty() && !state_.place.file.empty() && start.created != state_.file_created;
    here_.file = start.name;
    file_created_ = start.created;
    move_to(start.offset);
  }

  void handle(const binlog::GroupStart& start) {
    abandon_group();
    move_to(start.offset);
    finished_ = !here_.is_before(target_.place);
    if (finished_) return;
    // MariaDB's times are whole seconds, and a session may set its own.
    const std::int64_t micros = std::max(state_.micros, std::min(start.micros, target_.micros));
    state_.micros = micros;
    group_ = {start, {static_cast<std::uint64_t>(state_.count + 1), micros}};
    if (start.is_xa) group_->prepared.emplace();
  }

  void handle(const binlog::Query& query) {
    using enum Statement::Kind;
    const Statement statement = followers_.parse(query);
    Group& current = group();
    if (statement.kind == begin || statement.kind == xa_start) current.start.is_transaction = true;
    switch (statement.kind) {
      case xa_start: current.prepared.emplace(); break;
      case xa_end: current.xid = statement.xid; break;
      case xa_commit: commit_prepared(statement.xid); [[fallthrough]];
      case xa_rollback:
        state_.prepared.erase(statement.xid);
        prepared_.erase(statement.xid);
        return end_group();
      case rollback: followers_.undo_group(); [[fallthrough]];
      case commit: return end_group();
      default: pass_on(statement);
    }
    if (!current.start.is_transaction) end_group();
  }

  void handle(const binlog::Commit& /*commit*/) { end_group(); }
  void handle(const binlog::TableMap& map) { pass_on(map); }
  void handle(const binlog::RowChanges& changes) {
    // About as many as there are rows, and no row need be read for it.
    uncovered_changes_ += 1 + std::ssize(changes.images) / 100;
    pass_on(changes);
  }

  void handle(const binlog::Prepare& prepare) {
    Group& current = group();
    if (!current.prepared)
      throw binlog::damage_error("a transaction is prepared, and was not begun");
    state_.prepared[current.xid] = here_;
    if (current.prepared->is_whole()) prepared_[current.xid] = std::move(*current.prepared);
    if (prepare.commits) {
      commit_prepared(current.xid);
      state_.prepared.erase(current.xid);
      prepared_.erase(current.xid);
    }
    end_group();
  }

  void handle(const binlog::Gap& gap) {
    followers_.miss_changes(gap.reason);
    if (group_ && !group_->start.is_transaction) end_group();
    // It must not be met again by the next run.
    if (!group_) move_to(dump_->offset());
  }

  Group& group() {
    if (!group_) throw binlog::damage_error("a change is outside a transaction");
    return *group_;
  }

  void pass_on(const auto& content) {
    Group& current = group();
    current.prepared ? current.prepared->add(content) : followers_.apply(content, current.position);
  }

  void commit_prepared(const std::string& xid) {
    if (prepared_.contains(xid)) return prepared_.at(xid).apply(followers_, group_->position);
    if (state_.prepared.contains(xid)) return read_prepared(state_.prepared.at(xid));
    followers_.miss_changes(
        "an XA transaction has committed that was prepared before the part of the log that was "
        "read");
  }

  void read_prepared(const FilePlace& start) {
    bool is_over = false;
    const auto apply = [&](const binlog::Event& event) {
      extract::Position& position = group_->position;
      if (const auto* map = std::get_if<binlog::TableMap>(&event)) followers_.apply(*map, position);
      if (const auto* rows = std::get_if<binlog::RowChanges>(&event))
        followers_.apply(*rows, position);
      if (const auto* query = std::get_if<binlog::Query>(&event))
        followers_.apply(followers_.parse(*query), position);
      is_over = std::holds_alternative<binlog::Prepare>(event);
    };
    LogDump dump(server_, start);
    while (!is_over) {
      if (!dump.next(apply)) throw cut_off_error();
    }
  }

  /// A server that crashes can leave half a transaction in its log, and then rolls that back.
  void abandon_group() {
    if (!group_) return;
    followers_.undo_group();
    followers_.end_group();
    group_.reset();
    ++state_.count;
  }

  void end_group() {
    const std::optional<binlog::Gtid> gtid = group().start.gtid;
    // One transaction without a GTID makes them all useless.
    if (!gtid) state_.gtids.reset();
    if (state_.gtids) state_.gtids->add(*gtid);
    ++state_.count;
    group_.reset();
    followers_.end_group();
    move_to(dump_->offset());
    const bool has_place = state_.gtids || !state_.place.file.empty();
    if (uncovered_changes_ < extract::changes_between_checkpoints(followers_.size()) || !has_place)
      return;
    uncovered_changes_ = 0;
    checkpoint_();
  }

  /// When the server goes by GTIDs, it passes over those that were read before. A place in its file
  /// would lead to them again, until it is past all that the server had when we began.
  void move_to(std::uint64_t offset) {
    here_.offset = offset;
    if (state_.place.file.empty() && here_.is_before(target_.place)) return;
    state_.place = here_;
    state_.file_created = file_created_;
  }

  const mysql::Server& server_;
  SharedState& state_;
  const LogEnd& target_;
  Followers& followers_;
  const extract::ChangeLog::Checkpointer& checkpoint_;
  std::optional<LogDump> dump_;
  FilePlace here_;  ///< In a group, its start.
  std::int64_t file_created_ = 0;
  std::optional<Group> group_;
  std::map<std::string, PreparedChanges> prepared_;
  std::int64_t uncovered_changes_ = 0;
  bool finished_ = false;
  bool is_other_file_ = false;
};

}  // namespace

bool read_log(const mysql::Server& server, SharedState& state, const LogEnd& target,
              Followers& followers, const extract::ChangeLog::Checkpointer& checkpoint) {
  // By GTIDs alone there is no offset to show that a dump was whole, so it takes an empty one.
  for (std::int64_t count = -1; std::exchange(count, state.count) != state.count;) {
    if (!LogReader(server, state, target, followers, checkpoint).read()) return false;
    if (!state.place.file.empty()) break;
  }
  return true;
}

}  // namespace culvert::mysql_source::cdc
