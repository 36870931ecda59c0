// Locks by name, which the server frees when their connection ends.

#pragma once

#include <string>
#include <vector>

#include "connectors/mysql/connection.hpp"
#include "protocol/table_layout.hpp"

namespace culvert::mysql {

/// Waits for at most `limit`, and returns whether the connection now has the lock.
bool take_lock(Connection& connection, std::string_view kind, std::string_view name,
               std::chrono::milliseconds limit = {});
void release_lock(Connection& connection, std::string_view kind, std::string_view name);

/// Holds a run's tables on a connection that does nothing else. A busy connection would keep the
/// locks of a killed run for as long as its statement went on.
class RunLocks {
 public:
  /// Throws locked_error() if another run has one of the tables.
  RunLocks(const Server& server, std::vector<TableName> targets, const std::string& run_id);

  /// Whether a run with this id, other than this one, is still connected.
  bool is_other_live_run(const std::string& run_id);

 private:
  Connection connection_;
};

}  // namespace culvert::mysql
