#pragma once

// Version 1 of the messages of PostgreSQL's pgoutput plugin, inside the frames of the replication
// protocol. In this version only whole, committed transactions arrive, in commit order. Pure.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "connectors/postgres/source/cdc/position.hpp"
#include "connectors/postgres/source/types.hpp"

namespace culvert::postgres_source::pgoutput {

/// The server has decoded the log up to here.
struct Keepalive {
  cdc::Lsn lsn = 0;
};

struct Begin {
  cdc::Lsn commit_lsn = 0;
  std::int64_t commit_micros = 0;
  std::uint32_t transaction = 0;
};

struct Commit {
  cdc::Lsn end_lsn = 0;
};

/// A table's columns in the changes that follow.
struct Layout {
  struct Column {
    std::string name;
    Oid type = 0;
    bool in_identity = false;  ///< Old rows hold it.
  };

  Oid table = 0;
  std::vector<Column> columns;
};

struct Value {
  enum class Kind : char {
    null = 'n',
    unchanged = 'u',  ///< A large value that an update did not touch, and the log does not repeat.
    text = 't',
  };

  Kind kind = Kind::null;
  std::string_view text;

  bool operator==(const Value&) const = default;
};

struct Change {
  enum class Kind : char { insert = 'I', update = 'U', remove = 'D' };

  Kind kind = Kind::insert;
  Oid table = 0;
  /// Empty for an insert, and for an update that left the replica identity as it was.
  std::span<const Value> old_row;
  std::span<const Value> new_row;
};

struct Truncate {
  std::vector<Oid> tables;
};

/// std::monostate stands for messages that do not concern us.
using Message = std::variant<std::monostate, Keepalive, Begin, Commit, Layout, Change, Truncate>;

class Decoder {
 public:
  /// A Change points into `frame` and into this decoder, until the next call. Throws a protocol
  /// Error if the frame is malformed.
  Message decode(std::string_view frame);

 private:
  std::vector<Value> old_row_;
  std::vector<Value> new_row_;
};

}  // namespace culvert::postgres_source::pgoutput
