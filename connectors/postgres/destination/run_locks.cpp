#include "connectors/postgres/destination/run_locks.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "connectors/postgres/destination/postgres_writer.hpp"
#include "support/digest.hpp"

namespace culvert::postgres {
namespace {

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace

std::string lock_key(std::string_view kind, std::string_view name) {
  return std::to_string(stable_hash(fmt::format("culvert {} {}", kind, name)) >> 1);
}

RunLocks::RunLocks(const Server& server, const std::vector<TableName>& targets,
                   const std::string& run_id)
    : connection_(server, "locks") {
  // No parameters anywhere: their portal would keep a snapshot, and hold back vacuum all run long.
  const std::string name = fmt::format("culvert process {} on {}", getpid(), host_name());
  connection_.execute(fmt::format(
      "{}; SET LOCAL application_name = {}; SELECT pg_advisory_xact_lock_shared({})",
      begin_statement(connection_), connection_.quote_literal(name), lock_key("run", run_id)));

  // In one order, so that of two runs that overlap, one always wins.
  std::vector<TableName> sorted = targets;
  std::ranges::sort(sorted);
  for (const TableName& target : sorted) {
    const std::string key = lock_key("table", target.label());
    const std::string sql = "SELECT 1 WHERE pg_try_advisory_xact_lock(" + key + ")";
    if (!keep_trying([&] { return !connection_.query(sql).empty(); })) {
      throw locked_error(target, holder_of(key));
    }
  }
}

bool RunLocks::are_held() {
  try {
    connection_.execute("SELECT");
    return true;
  } catch (const ServerError&) {
    return false;
  }
}

std::string RunLocks::holder_of(const std::string& key) {
  const std::vector<SqlRow> rows = connection_.query(fmt::format(R"(
      SELECT a.application_name || coalesce(to_char(a.xact_start, '" since "YYYY-MM-DD HH24:MI:SS" UTC"'), '')
      FROM pg_locks AS l JOIN pg_stat_activity AS a USING (pid)
      WHERE l.locktype = 'advisory' AND l.granted AND a.datname = current_database()
        AND (l.classid::bigint << 32 | l.objid::bigint) = {})",
                                                                 key));
  return rows.empty() ? "another run" : rows[0][0].value_or("another run");
}

}  // namespace culvert::postgres
