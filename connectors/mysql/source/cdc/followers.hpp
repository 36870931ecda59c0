#pragma once

#include <map>
#include <set>

#include "connectors/mysql/source/cdc/change_writer.hpp"
#include "connectors/mysql/source/cdc/indirect_writes.hpp"

namespace culvert::mysql_source::cdc {

/// Passes what the log says on to the streams that it bears on.
class Followers {
 public:
  /// `connection` is for questions about what the log holds.
  Followers(const std::vector<CapturedStream*>& streams, Connection& connection,
            const LogSettings& settings, Emitter& out);

  std::size_t size() const { return writers_.size(); }
  binlog::Statement parse(const binlog::Query& query);

  // Within a group. Each advances `position` past what it emits.
  void apply(const binlog::TableMap& map, extract::Position& position);
  void apply(const binlog::RowChanges& changes, extract::Position& position);
  void apply(const binlog::Statement& statement, extract::Position& position);

  /// The changes of this group so far may not have lasted.
  void undo_group();
  void end_group();
  /// Any table may have changed unseen.
  void miss_changes(const std::string& reason);

 private:
  struct Watcher {
    CapturedStream* stream;
    const Cascade* cascade;
  };

  /// Null unless a stream follows it.
  ChangeWriter* writer_of(const StreamId& table);
  void alter(const binlog::Statement& statement);
  void replace(const StreamId& table);
  void notice_write(const binlog::Statement& statement);
  void doubt_cascades(const StreamId& parent, std::string_view event);

  const LogSettings& settings_;
  Charsets charsets_;
  IndirectWrites indirect_writes_;
  // By LogSettings::comparable().
  std::map<StreamId, ChangeWriter> writers_;
  std::multimap<StreamId, Watcher> watchers_;
  // Of the group.
  std::map<std::uint64_t, binlog::TableMap> maps_;
  std::set<CapturedStream*> changed_;
};

}  // namespace culvert::mysql_source::cdc
