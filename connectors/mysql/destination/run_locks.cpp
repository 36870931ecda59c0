#include "connectors/mysql/destination/run_locks.hpp"

#include <algorithm>

#include "connectors/shared/load/warehouse.hpp"
#include "support/digest.hpp"

namespace culvert::mysql {
namespace {

/// A lock's name has at most 64 characters, and all of a server's databases share the names.
std::string lock_name(std::string_view kind, std::string_view name) {
  return fmt::format("culvert {} {}", kind, md5_hex(name));
}

}  // namespace

bool take_lock(Connection& connection, std::string_view kind, std::string_view name,
               std::chrono::milliseconds limit) {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(limit).count();
  const std::string sql = fmt::format("SELECT GET_LOCK($1, {})", seconds);
  return connection.query(sql, {lock_name(kind, name)}).at(0).at(0) == "1";
}

void release_lock(Connection& connection, std::string_view kind, std::string_view name) {
  connection.execute("DO RELEASE_LOCK($1)", {lock_name(kind, name)});
}

RunLocks::RunLocks(const Server& server, std::vector<TableName> targets, const std::string& run_id)
    : connection_(server) {
  // In one order, so that of two runs that overlap, one always wins.
  std::ranges::sort(targets);
  for (const TableName& target : targets) {
    if (keep_trying([&] { return take_lock(connection_, "table", target.label()); })) continue;
    const std::vector<std::string> holder =
        first_column(connection_.query(R"(
        SELECT concat('a run from ', host, ' on connection ', id)
        FROM information_schema.processlist WHERE id = IS_USED_LOCK($1))",
                                       {lock_name("table", target.label())}));
    throw locked_error(target, holder.empty() ? "another user's run" : holder[0]);
  }
  take_lock(connection_, "run", run_id);
}

bool RunLocks::is_other_live_run(const std::string& run_id) {
  return connection_.query("SELECT IS_USED_LOCK($1) <> CONNECTION_ID()", {lock_name("run", run_id)})
             .at(0)
             .at(0) == "1";
}

}  // namespace culvert::mysql
