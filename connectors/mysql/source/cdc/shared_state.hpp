#pragma once

#include <map>
#include <optional>
#include <string>

#include "connectors/mysql/source/binlog/gtids.hpp"
#include "protocol/json.hpp"

namespace culvert::mysql_source::cdc {

/// A point between two groups of one server's log.
struct FilePlace {
  std::string file;  ///< Empty if unknown.
  std::uint64_t offset = 0;

  /// The number that ends the file's name.
  std::int64_t file_number() const;
  bool is_before(const FilePlace& other) const;
};

/// The part of the GLOBAL state that belongs to no one stream. Pure.
struct SharedState {
  /// All that has been read. A replica can carry on from these.
  std::optional<binlog::GtidSet> gtids;

  // The same point in one server's files. That spares the server a search, and shows whether it has
  // been restored, after which it would give the same GTIDs to other transactions.
  std::string server;
  FilePlace place;
  std::int64_t file_created = 0;

  /// Rises with each group that is read, and orders the records: files and offsets start again on
  /// another server. It starts at the clock's microseconds, so it also rises after a reset.
  std::int64_t count = 0;
  std::int64_t micros = 0;  ///< No record has had a later time.
  /// The XA transactions that are yet to commit, and where their changes are.
  std::map<std::string, FilePlace> prepared;

  /// Throws a configuration Error for the state of a later release.
  static SharedState from_json(const Json& json);
  Json to_json() const;
};

}  // namespace culvert::mysql_source::cdc
