#pragma once

#include <string>
#include <vector>

#include "connectors/postgres/connection.hpp"
#include "protocol/table_layout.hpp"

namespace culvert::postgres {

/// The advisory lock key of something of Culvert's, as SQL. Runs of all releases must agree on it.
std::string lock_key(std::string_view kind, std::string_view name);

/// A run's locks on its tables, and the one that shows that the run is alive. They are held in an
/// open transaction on a connection of their own, because session locks fail behind a pooler.
class RunLocks {
 public:
  /// Throws a `locked` Error that names the holder.
  RunLocks(const Server& server, const std::vector<TableName>& targets, const std::string& run_id);

  /// They end with their connection, even behind a pooler.
  bool are_held();

 private:
  std::string holder_of(const std::string& key);

  Connection connection_;
};

}  // namespace culvert::postgres
