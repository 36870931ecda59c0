// What a server says of its binary log, and the reading of it.

#pragma once

#include "connectors/mysql/source/binlog/events.hpp"
#include "connectors/mysql/source/cdc/shared_state.hpp"
#include "connectors/mysql/source/relation.hpp"

namespace culvert::mysql_source::cdc {

struct LogSettings {
  std::map<std::string, std::string> variables;  ///< The global ones that bear on the log.

  static LogSettings of(Connection& connection);
  /// Empty if the server has no such variable.
  std::string operator[](const std::string& name) const;
  /// It differs between a server and its replicas.
  std::string server() const {
    return (*this)[variables.contains("server_uuid") ? "server_uuid" : "server_id"];
  }
  /// A table's name as the server compares it.
  StreamId comparable(const StreamId& table) const;
};

/// The log as far as it has been written.
struct LogEnd {
  FilePlace place;
  std::optional<binlog::GtidSet> gtids;  ///< Of MySQL, if it gives one to every transaction.
  std::int64_t micros = 0;               ///< The server's time.
  // The server's filters, as lists of databases.
  std::string only_databases;
  std::string ignored_databases;

  static LogEnd of(Connection& connection, const LogSettings& settings);
  /// For a connection whose snapshot has just begun.
  static LogEnd of_snapshot(Connection& connection, const LogSettings& settings);
  bool has_changes_of(const std::string& database) const;
};

/// Why the log cannot be read from the saved place; empty if it can. If only its GTIDs tell the
/// way, this forgets its file.
std::string locate(Connection& connection, const LogSettings& settings, SharedState& state);

/// The log from one place to its end, on a connection of its own.
class LogDump {
 public:
  LogDump(const mysql::Server& server, const FilePlace& start);
  LogDump(const mysql::Server& server, const binlog::GtidSet& already_read);

  /// Shows `handle` the events of the next packet. Returns false at the end.
  bool next(const binlog::Decoder::Handler& handle);
  std::uint64_t offset() const { return decoder_.offset(); }

 private:
  explicit LogDump(const mysql::Server& server);
  void request(const FilePlace& start);

  Connection connection_;
  binlog::Decoder decoder_;
};

/// When the file of that place was begun, in seconds since 1970.
std::int64_t creation_of(const mysql::Server& server, const FilePlace& place);

inline Error cut_off_error() {
  return {ErrorKind::transient, "the server stopped sending its log"};
}

}  // namespace culvert::mysql_source::cdc
