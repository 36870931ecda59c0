#include "connectors/postgres/source/cdc/log_reader.hpp"

#include <list>

#include "connectors/postgres/source/cdc/change_writer.hpp"
#include "connectors/shared/extract/log/change_log.hpp"

namespace culvert::postgres_source::cdc {
namespace {

class LogReader {
 public:
  LogReader(const LogRead& read, const std::vector<CapturedStream*>& streams, TypeCatalog& types,
            Emitter& out)
      : read_(read), types_(types) {
    for (CapturedStream* stream : streams) {
      const std::set<Oid> leaves = stream->leaves();
      followers_.push_back({*stream, ChangeWriter(*stream, leaves, out)});
      for (const Oid leaf : leaves) by_leaf_[leaf].push_back(&followers_.back());
    }
  }

  void read(postgres::Connection& log) {
    pgoutput::Decoder decoder;
    while (!finished_) {
      const std::optional<std::string_view> frame = log.get_copy_data();
      if (!frame) throw Error(ErrorKind::transient, "PostgreSQL stopped sending its log");
      std::visit([this](const auto& message) { handle(message); }, decoder.decode(*frame));
    }
    if (read_.awaited) miss_marker();
    advance_to(read_.target);
  }

 private:
  struct Follower {
    CapturedStream& stream;
    ChangeWriter writer;
  };

  void handle(std::monostate /*ignored*/) {}

  void handle(const pgoutput::Keepalive& keepalive) {
    finished_ = !position_ && keepalive.lsn >= read_.target;
  }

  void handle(const pgoutput::Begin& begin) {
    finished_ = begin.commit_lsn >= read_.target;
    commit_lsn_ = begin.commit_lsn;
    position_ = position_of_commit(begin.commit_lsn, begin.commit_micros, read_.offset);
    transaction_ = begin.transaction;
    if (read_.awaited && read_.awaited->is(begin)) read_.awaited.reset();
    if (read_.awaited && begin.commit_lsn >= read_.awaited->end) miss_marker();
  }

  void miss_marker() {
    read_.awaited.reset();
    for (Follower& follower : followers_) {
      follower.stream.fall_behind(
          {"the server's log is not the one that was read before (was it restored from a backup?)",
           true});
    }
  }

  void handle(const pgoutput::Commit& commit) {
    position_.reset();
    if (uncovered_changes_ < extract::changes_between_checkpoints(followers_.size())) return;
    uncovered_changes_ = 0;
    advance_to(commit.end_lsn);
    read_.checkpoint();
  }

  void handle(const pgoutput::Layout& layout) {
    for (Follower* follower : by_leaf_[layout.table]) {
      follower->writer.set_layout(layout, types_);
    }
  }

  void handle(const pgoutput::Change& change) {
    for (Follower* follower : by_leaf_[change.table]) write(*follower, change);
  }

  void handle(const pgoutput::Truncate& truncate) {
    for (const Oid leaf : truncate.tables) {
      for (Follower* follower : by_leaf_[leaf])
        follower->stream.note_truncation(leaf, transaction_);
    }
    for (Follower& follower : followers_) write(follower, truncate);
  }

  void write(Follower& follower, const auto& message) {
    if (!position_) {
      throw Error(ErrorKind::protocol, "PostgreSQL sent a change outside a transaction");
    }
    // Reading starts at the stream that is furthest behind.
    if (commit_lsn_ < follower.stream.state()->lsn) return;
    follower.writer.write(message, *position_);
    ++uncovered_changes_;
  }

  void advance_to(Lsn lsn) {
    for (Follower& follower : followers_) follower.stream.advance_to(lsn);
  }

  const LogRead& read_;
  TypeCatalog& types_;
  std::list<Follower> followers_;
  /// A partition can be a stream of its own, and part of its parent's too.
  std::map<Oid, std::vector<Follower*>> by_leaf_;
  std::optional<extract::Position> position_;  ///< Set inside a transaction.
  Lsn commit_lsn_ = 0;
  std::uint32_t transaction_ = 0;
  std::int64_t uncovered_changes_ = 0;
  bool finished_ = false;
};

}  // namespace

void read_log(postgres::Connection& log, const LogRead& read,
              const std::vector<CapturedStream*>& streams, TypeCatalog& types, Emitter& out) {
  LogReader(read, streams, types, out).read(log);
}

}  // namespace culvert::postgres_source::cdc
