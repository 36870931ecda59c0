// The events of MySQL's and MariaDB's binary log. Only what has committed, or is prepared to, is in
// it. Its events come in groups: a transaction, or one statement such as an ALTER TABLE. Pure.

#pragma once

#include <functional>
#include <variant>

#include "connectors/mysql/source/binlog/gtids.hpp"
#include "connectors/mysql/source/sql_tokens.hpp"

namespace culvert::mysql_source::binlog {

/// The events that follow are from this file, from this offset on.
struct FileStart {
  std::string name;
  std::uint64_t offset = 0;
  std::int64_t created = 0;  ///< In seconds since 1970.
};

struct GroupStart {
  std::uint64_t offset = 0;
  std::int64_t micros = 0;  ///< Of its commit, since 1970.
  std::optional<Gtid> gtid = {};
  // MariaDB says these here, and MySQL in a Query.
  bool is_transaction = false;
  bool is_xa = false;
};

struct Query {
  std::string database;  ///< The session's default.
  std::string text;
  Quoting quoting = {};
  std::uint64_t collation = 0;  ///< That of the text.
  bool uses_temporary_table = false;
};

struct Commit {};

/// Ends a group that an XA transaction has prepared.
struct Prepare {
  bool commits = false;
};

/// Gives a table a number for the rest of the group.
struct TableMap {
  std::uint64_t number = 0;
  StreamId table;
  std::string types;     ///< A byte for each column.
  std::string metadata;  ///< Their sizes. See columns_of().
};

struct RowChanges {
  /// A patch is an update that has only the changed parts of JSON values.
  enum class Kind { insert, update, remove, patch };

  Kind kind = Kind::insert;
  std::uint64_t table = 0;
  bool checks_foreign_keys = true;
  // A bit for each column that the rows have, as they were and as they are.
  std::string old_columns = {};
  std::string new_columns = {};
  std::string_view images = {};  ///< Valid only while the event is being handled.
};

/// The server says that its log may lack changes here, or has written what we cannot read.
struct Gap {
  std::string reason;
};

using Event =
    std::variant<FileStart, GroupStart, Query, Commit, Prepare, TableMap, RowChanges, Gap>;

class Decoder {
 public:
  using Handler = std::function<void(Event&)>;

  /// Shows `handle` what one packet of the log holds: a compressed transaction is many events, and
  /// some packets are none. Throws a protocol Error if it is malformed.
  void decode(std::string_view packet, const Handler& handle);
  /// Where in its file the last packet ended.
  std::uint64_t offset() const { return offset_; }

 private:
  void advance_to(std::uint64_t low_bits);

  std::string file_;
  std::uint64_t offset_ = 0;
  bool has_checksums_ = false;
};

}  // namespace culvert::mysql_source::binlog
