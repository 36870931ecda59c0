#pragma once

#include "connectors/shared/extract/log/log_stream.hpp"

namespace culvert::extract {

/// Writes one stream's changes as records. Each record advances the position that it is given.
class ChangeRecords {
 public:
  enum class Change { put, change_key, remove };

  /// `key_is_guarded` says whether an index keeps the stream's key unique at every moment.
  ChangeRecords(LogStream& stream, bool key_is_guarded, Emitter& out)
      : stream_(stream), key_is_guarded_(key_is_guarded), out_(out), writer_(out, stream.id()) {}

  /// The two functions append the members of the row as it was and as it is, each after its
  /// member_prefix(). If one returns false, its record is withdrawn.
  void write(Change change, Position& position, const auto& append_old, const auto& append_new) {
    // Without an index against it, a row can take the key of one that is yet to move on.
    if (change == Change::change_key && stream_.keyed() && !key_is_guarded_)
      stream_.fall_behind({"a row's key changed, and no index keeps that unique"});
    if (change != Change::put) write_record(position, true, append_old);
    if (change != Change::remove) write_record(position, false, append_new);
  }

  void truncate(Position& position) {
    out_.send(Truncation{stream_.id(), position.to_json()}.to_message());
    position.advance();
  }

 private:
  void write_record(Position& position, bool deleted, const auto& append_members) {
    std::string& out = writer_.begin();
    const std::size_t start = out.size();
    if (!append_members(out)) return;
    position.append_members(out, deleted);
    close_object(out, start);
    writer_.end();
    position.advance();
  }

  LogStream& stream_;
  bool key_is_guarded_;
  Emitter& out_;
  RecordWriter writer_;
};

}  // namespace culvert::extract
