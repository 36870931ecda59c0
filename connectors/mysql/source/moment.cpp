#include "connectors/mysql/source/moment.hpp"

#include <set>
#include <span>
#include <thread>

namespace culvert::mysql_source {
namespace {

using namespace std::chrono_literals;

/// Empty if the statement succeeds.
std::optional<mysql::ServerError> refusal_of(Connection& connection, const std::string& sql) {
  try {
    connection.execute(sql);
    return std::nullopt;
  } catch (const mysql::ServerError& error) {
    if (error.kind() == ErrorKind::transient) throw;
    return error;
  }
}

/// A query that reads no row still holds its tables. This one needs the right to all the columns.
std::string touch_all_of(const StreamId& table) {
  return "SELECT 1 FROM (SELECT * FROM " + sql_name(table) + ") AS touched WHERE 0";
}

struct Holds {
  std::vector<StreamId> tables;  ///< That are held.
  std::set<StreamId> partly_readable;
  std::map<StreamId, mysql::ServerError> refused;
};

void hold_singly(Connection& connection, const StreamId& table, Holds& holds) {
  if (refusal_of(connection, touch_all_of(table))) {
    if (auto error = refusal_of(connection, "SELECT 1 FROM " + sql_name(table) + " WHERE 0")) {
      holds.refused.emplace(table, std::move(*error));
      return;
    }
    holds.partly_readable.insert(table);
  }
  holds.tables.push_back(table);
}

Holds hold_tables(Connection& connection, const ConfiguredCatalog& catalog) {
  std::vector<StreamId> tables;
  for (const ConfiguredStream& stream : catalog.streams) {
    const std::string& sql = stream.options.selection.sql;
    if (sql.empty()) tables.push_back(stream.id());
    // Describing it will meet the same refusal.
    if (!sql.empty())
      refusal_of(connection, "SELECT 1 FROM " + sql_from(stream.id(), sql) + " LIMIT 0");
  }
  // Many in each statement, because writers may be waiting for us.
  constexpr std::size_t batch_size = 50;
  Holds holds;
  for (std::size_t first = 0; first < tables.size(); first += batch_size) {
    const auto batch =
        std::span(tables).subspan(first, std::min(batch_size, tables.size() - first));
    std::vector<std::string> touches;
    for (const StreamId& table : batch) touches.push_back(touch_all_of(table));
    if (!refusal_of(connection, join(touches, " UNION ALL "))) {
      holds.tables.insert(holds.tables.end(), batch.begin(), batch.end());
      continue;
    }
    for (const StreamId& table : batch) hold_singly(connection, table, holds);
  }
  return holds;
}

/// The guard holds the tables first. Otherwise one could be swapped for another between the start
/// of a snapshot and its first look at it.
void try_to_begin(Connection& guard, const std::vector<Connection*>& readers,
                  const ConfiguredCatalog& catalog, const Beginning& beginning) {
  std::vector<std::string> locks;
  for (const StreamId& table : hold_tables(guard, catalog).tables)
    locks.push_back(sql_name(table) + " READ");
  if (beginning.stops_writes && !locks.empty()) guard.execute("LOCK TABLES " + join(locks, ", "));
  for (Connection* reader : readers) reader->execute("START TRANSACTION WITH CONSISTENT SNAPSHOT");
  beginning.on_start();
  for (Connection* reader : readers) hold_tables(*reader, catalog);
}

void limit_waits(const std::vector<Connection*>& connections, std::chrono::milliseconds limit) {
  for (Connection* connection : connections) {
    connection->execute(fmt::format("SET lock_wait_timeout = {0}, innodb_lock_wait_timeout = {0}",
                                    std::chrono::ceil<std::chrono::seconds>(limit).count()));
  }
}

}  // namespace

Relations hold_relations(Connection& connection, const ConfiguredCatalog& catalog) {
  const Holds holds = hold_tables(connection, catalog);
  Relations relations = find_relations(connection, holds.tables);
  for (const StreamId& table : holds.partly_readable) {
    if (relations.contains(table)) relations.at(table).warn_of_hidden_columns();
  }
  for (const auto& [table, error] : holds.refused) {
    relations.erase(table);
    if (error.is_missing_table()) continue;
    relations[table].table.hints.problem =
        error.is_denial()
            ? "the user may not read it. " + grant_advice(connection, "SELECT", sql_name(table))
            : error.what();
  }
  for (const ConfiguredStream& stream : catalog.streams) {
    const std::string& sql = stream.options.selection.sql;
    if (!sql.empty()) relations[stream.id()] = describe_query(connection, stream.id(), sql);
  }
  return relations;
}

void begin_together(const mysql::Server& server, const std::vector<Connection*>& readers,
                    const ConfiguredCatalog& catalog, const Beginning& beginning) {
  Connection guard(server, Connection::Purpose::reading);
  // Without this, MariaDB's LOCK TABLES does not wait for open transactions.
  guard.execute("SET autocommit = 0");
  // While we wait for a lock others queue behind us, and a reader may be behind an ALTER that waits
  // for the guard. So each attempt is short, and a pause lets them through.
  limit_waits({&guard}, 1s);
  limit_waits(readers, 1s);
  const auto deadline = std::chrono::steady_clock::now() + beginning.patience;
  for (bool is_first = true;; is_first = false) {
    try {
      try_to_begin(guard, readers, catalog, beginning);
      break;
    } catch (const mysql::ServerError& error) {
      if (!error.is_lock_timeout() || std::chrono::steady_clock::now() >= deadline) throw;
    }
    guard.execute("UNLOCK TABLES");
    guard.execute("ROLLBACK");
    for (Connection* reader : readers) reader->execute("ROLLBACK");
    if (is_first)
      server.wait.on_wait("waiting for a moment at which no other session holds the tables");
    std::this_thread::sleep_for(500ms);
  }
  guard.execute("UNLOCK TABLES");
  limit_waits(readers, server.wait.limit);
}

}  // namespace culvert::mysql_source
