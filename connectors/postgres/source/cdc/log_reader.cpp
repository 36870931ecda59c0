#include "connectors/postgres/source/cdc/log_reader.hpp"

#include <list>

namespace culvert::postgres_source::cdc {
namespace {

/// Often enough for `commit_every`, and seldom enough to cost nothing.
constexpr std::int64_t changes_between_checkpoints = 10'000;

class LogReader {
 public:
  LogReader(Lsn target, const std::vector<CapturedStream*>& streams, TypeCatalog& types,
            Emitter& out, const std::function<void()>& checkpoint)
      : target_(target), types_(types), checkpoint_(checkpoint) {
    for (CapturedStream* stream : streams) {
      const std::set<Oid> leaves = stream->leaves();
      followers_.push_back(
          {*stream, ChangeWriter(stream->table().relation.table, leaves, stream->keyed(), out,
                                 [stream](auto gap) { stream->handle(gap); })});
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
    advance_to(target_);
  }

 private:
  struct Follower {
    CapturedStream& stream;
    ChangeWriter writer;
  };

  void handle(std::monostate /*ignored*/) {}

  void handle(const pgoutput::Keepalive& keepalive) {
    finished_ = !position_ && keepalive.lsn >= target_;
  }

  void handle(const pgoutput::Begin& begin) {
    finished_ = begin.commit_lsn >= target_;
    position_.emplace(begin.commit_lsn, begin.commit_micros);
  }

  void handle(const pgoutput::Commit& commit) {
    position_.reset();
    if (uncovered_changes_ < changes_between_checkpoints) return;
    uncovered_changes_ = 0;
    advance_to(commit.end_lsn);
    checkpoint_();
  }

  void handle(const pgoutput::Layout& layout) {
    for (Follower* follower : by_leaf_[layout.table]) {
      follower->writer.set_layout(layout, types_, follower->stream.state()->columns);
    }
  }

  void handle(const pgoutput::Change& change) {
    for (Follower* follower : by_leaf_[change.table]) write(*follower, change);
  }

  void handle(const pgoutput::Truncate& truncate) {
    for (Follower& follower : followers_) write(follower, truncate);
  }

  void write(Follower& follower, const auto& message) {
    if (!position_) {
      throw Error(ErrorKind::protocol, "PostgreSQL sent a change outside a transaction");
    }
    // Reading starts at the stream that is furthest behind.
    if (position_->commit_lsn() < follower.stream.state()->lsn) return;
    follower.writer.write(message, *position_);
    ++uncovered_changes_;
  }

  void advance_to(Lsn lsn) {
    for (Follower& follower : followers_) follower.stream.advance_to(lsn);
  }

  Lsn target_;
  TypeCatalog& types_;
  const std::function<void()>& checkpoint_;
  std::list<Follower> followers_;
  /// A partition can be a stream of its own, and part of its parent's too.
  std::map<Oid, std::vector<Follower*>> by_leaf_;
  std::optional<Position> position_;  ///< Set inside a transaction.
  std::int64_t uncovered_changes_ = 0;
  bool finished_ = false;
};

}  // namespace

void read_log(postgres::Connection& log, Lsn target, const std::vector<CapturedStream*>& streams,
              TypeCatalog& types, Emitter& out, const std::function<void()>& checkpoint) {
  LogReader(target, streams, types, out, checkpoint).read(log);
}

}  // namespace culvert::postgres_source::cdc
