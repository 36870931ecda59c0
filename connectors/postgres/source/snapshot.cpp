#include "connectors/postgres/source/snapshot.hpp"

#include "connectors/postgres/source/copy_rows.hpp"

namespace culvert::postgres_source {
namespace {

constexpr int oldest_supported_version = 130000;
constexpr int snapshot_attempts = 3;

}  // namespace

void begin_reading(postgres::Connection& connection, const std::string& exported_snapshot) {
  if (connection.server_version() < oldest_supported_version) {
    throw Error(ErrorKind::configuration, "the server is PostgreSQL {}. Culvert reads {} and later",
                connection.server_version() / 10000, oldest_supported_version / 10000);
  }
  std::string sql = "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY;";
  if (!exported_snapshot.empty()) {
    sql += "SET TRANSACTION SNAPSHOT " + connection.quote_literal(exported_snapshot) + ";";
  }
  // A read lasts as long as the destination needs.
  connection.execute(sql + output_settings(SettingScope::transaction) + R"(
      SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
      SET LOCAL jit = off)");
}

Snapshot::Snapshot(postgres::Connection& connection, const std::vector<StreamId>& streams,
                   const std::string& exported_snapshot)
    : connection_(connection) {
  for (int attempt = 1;; ++attempt) {
    begin_reading(connection, exported_snapshot);
    TypeCatalog types(connection);
    relations_ = find_relations(connection, types, streams);
    lock_relations();
    if (sees_current_storage()) break;
    if (attempt == snapshot_attempts || !exported_snapshot.empty()) {
      throw Error(ErrorKind::transient,
                  "a table was truncated, rewritten or replaced just as the read began. Run again");
    }
    connection.execute("ROLLBACK");
  }
  const SqlRow bounds = connection.query(R"(
      SAVEPOINT ready;
      SELECT pg_snapshot_xmin(s), pg_snapshot_xmax(s) FROM pg_current_snapshot() s)")[0];
  oldest_running_transaction_ = to_integer(bounds[0]);
  next_transaction_ = to_integer(bounds[1]);
}

/// An older snapshot sees no rows in a table that has been truncated or rewritten, so that must
/// wait. Unlike LOCK, a query also locks for a view, and with privileges on only some columns.
void Snapshot::lock_relations() {
  for (auto& [id, relation] : relations_) {
    if (!relation.table.hints.problem.empty()) continue;
    try {
      connection_.execute("SAVEPOINT locking; SELECT FROM " + relation.sql_own_rows() +
                          " LIMIT 0; RELEASE locking");
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::transient) throw;
      relation.table.hints.problem = error.what();
      connection_.execute("ROLLBACK TO locking; RELEASE locking");
    }
  }
}

/// False if that happened between the snapshot and the locks.
bool Snapshot::sees_current_storage() {
  return connection_
      .query(R"(
      SELECT FROM pg_locks l LEFT JOIN pg_class c ON c.oid = l.relation
      WHERE l.pid = pg_backend_pid() AND l.locktype = 'relation'
        AND (c.oid IS NULL OR c.relkind IN ('r', 'm')
                              AND c.relfilenode NOT IN (0, pg_relation_filenode(c.oid))))")
      .empty();
}

const Relation& Snapshot::relation(const StreamId& stream) const {
  const auto found = relations_.find(stream);
  if (found == relations_.end()) throw extract::missing_table_error();
  return found->second;
}

extract::Table Snapshot::describe(const ConfiguredStream& stream) {
  return relation(stream.id()).table;
}

std::unique_ptr<extract::Rows> Snapshot::scan(const extract::Table& table,
                                              const extract::CursorRange* range) {
  recover();
  return std::make_unique<CopyRows>(connection_, relation(table.id), table, range,
                                    next_transaction_);
}

std::int64_t Snapshot::count_nulls(const extract::Table& table, const extract::Column& column) {
  recover();
  return to_integer(connection_.query(fmt::format("SELECT count(*) FROM {} WHERE {} IS NULL",
                                                  relation(table.id).sql_own_rows(),
                                                  quote_identifier(column.name)))[0][0]);
}

std::optional<extract::Horizon> Snapshot::horizon(const extract::Table& table) {
  const std::string& storage = relation(table.id).storage;
  if (storage.empty()) return std::nullopt;
  return extract::Horizon{oldest_running_transaction_, storage};
}

/// Discards the rest of an abandoned COPY and the effect of an error. The snapshot stays.
void Snapshot::recover() { connection_.execute("ROLLBACK TO ready"); }

std::vector<StreamId> stream_ids(const ConfiguredCatalog& catalog) {
  std::vector<StreamId> ids;
  for (const ConfiguredStream& stream : catalog.streams) ids.push_back(stream.id());
  return ids;
}

}  // namespace culvert::postgres_source
