#include "connectors/postgres/source/snapshot.hpp"

#include "connectors/postgres/source/copy_rows.hpp"
#include "support/parallel.hpp"

namespace culvert::postgres_source {
namespace {

constexpr int oldest_supported_version = 130000;
constexpr int snapshot_attempts = 3;

}  // namespace

postgres::Connection connect(const postgres::Server& server, std::string_view purpose,
                             postgres::Connection::Protocol protocol) {
  postgres::Connection connection(server, purpose, protocol);
  connection.use_stated_encoding(server.url);
  return connection;
}

void begin_reading(postgres::Connection& connection, const std::string& exported_snapshot) {
  if (connection.server_version() < oldest_supported_version) {
    throw Error(ErrorKind::configuration, "the server is PostgreSQL {}. Culvert reads {} and later",
                connection.server_version() / 10000, oldest_supported_version / 10000);
  }
  std::string sql = "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY;";
  if (!exported_snapshot.empty()) {
    sql += "SET TRANSACTION SNAPSHOT " + connection.quote_literal(exported_snapshot) + ";";
  }
  connection.execute(sql + connection.no_timeouts() + output_settings(SettingScope::transaction) +
                     "SET LOCAL row_security = on; SET LOCAL jit = off");
}

Snapshot::Snapshot(postgres::Connection& connection, const ConfiguredCatalog& catalog,
                   const std::string& exported_snapshot, bool is_twin)
    : connection_(connection), catalog_(catalog) {
  for (int attempt = 1;; ++attempt) {
    begin_reading(connection, exported_snapshot);
    TypeCatalog types(connection);
    relations_ = find_relations(connection, types, stream_ids(catalog));
    for (const ConfiguredStream& stream : catalog.streams) {
      const std::string& sql = stream.options.selection.sql;
      if (!sql.empty())
        relations_[stream.id()] = describe_query(connection, types, stream.id(), sql);
    }
    if (is_twin) connection.execute("SET LOCAL lock_timeout = '1s'");
    lock_relations();
    if (is_twin) connection.execute("SET LOCAL lock_timeout TO DEFAULT");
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
    // With row security off, a query fails if a policy would apply to it, even behind a view.
    if (!try_to_lock(relation, false)) continue;
    if (const std::optional<Error> error = try_to_lock(relation, true)) {
      relation.table.hints.problem = error->what();
    } else {
      relation.warn_of_row_security();
    }
  }
}

std::optional<Error> Snapshot::try_to_lock(const Relation& relation, bool row_security) {
  try {
    connection_.execute(
        fmt::format("SAVEPOINT locking; SET LOCAL row_security = {}; SELECT FROM {} LIMIT 0; "
                    "SET LOCAL row_security = on; RELEASE locking",
                    row_security, relation.sql_from()));
    return std::nullopt;
  } catch (const postgres::ServerError& error) {
    if (error.kind() == ErrorKind::transient) throw;
    connection_.execute("ROLLBACK TO locking; RELEASE locking");
    return error;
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

/// A standby shares it. So does the database after it is renamed, or restored under its name.
extract::Identity Snapshot::identity() {
  if (identity_) return *identity_;
  identity_ = {.certain = true};
  recover();
  try {
    const SqlRow row = connection_.query(R"(
        SELECT system_identifier || '/' || oid, system_identifier || '/' || datname
        FROM pg_control_system(), pg_database WHERE datname = current_database())")[0];
    identity_->signs = {*row[0], *row[1]};
  } catch (const postgres::ServerError& error) {
    // Some hosted servers keep that function to themselves.
    if (error.kind() == ErrorKind::transient) throw;
  }
  return *identity_;
}

extract::Table Snapshot::describe(const ConfiguredStream& stream) {
  const Relation& found = relation(stream.id());
  const std::string& where = stream.options.selection.where;
  if (where.empty() || !found.table.hints.problem.empty()) return found.table;
  recover();
  try {
    // Bare as well, or it could close our parenthesis.
    for (const std::string& condition : {extract::enclosed(where), where}) {
      connection_.columns_of("SELECT FROM " + found.sql_from() + " WHERE " + condition);
    }
  } catch (const postgres::ServerError& error) {
    if (error.kind() == ErrorKind::transient) throw;
    recover();
    throw Error(ErrorKind::configuration, "{}", extract::describe_sql_error("where", error));
  }
  return found.table;
}

std::unique_ptr<extract::Rows> Snapshot::scan(const extract::Table& table,
                                              const extract::CursorRange* range,
                                              const extract::Slice& slice) {
  recover();
  return std::make_unique<CopyRows>(connection_, relation(table.id), table, range, slice,
                                    next_transaction_);
}

/// A twin that must wait for a lock stands behind an ALTER that waits for ours. The server cannot
/// see that deadlock, so we do without twins.
std::vector<std::unique_ptr<extract::Database>> Snapshot::open_twins(std::size_t count) {
  // A snapshot cannot be exported within a savepoint.
  const std::string name =
      *connection_.query("ROLLBACK TO ready; RELEASE ready; SELECT pg_export_snapshot()")[0][0];
  connection_.execute("SAVEPOINT ready");

  std::vector<std::unique_ptr<Database>> twins(count);
  try {
    run_in_parallel(count, count, [&](std::size_t number, std::size_t /*thread*/) {
      auto connection =
          std::make_unique<postgres::Connection>(connect(connection_.server(), "read"));
      auto twin = std::make_unique<Snapshot>(*connection, catalog_, name, true);
      twin->own_connection_ = std::move(connection);
      twins[number] = std::move(twin);
    });
  } catch (const postgres::ServerError& error) {
    constexpr std::string_view lock_not_available = "55P03";
    if (error.sqlstate() != lock_not_available) throw;
    twins.clear();
  }
  return twins;
}

/// By the rows' places in the file, which needs no index. A slice of a partitioned table has the
/// same pages of each partition.
std::vector<extract::Slice> Snapshot::slices(const extract::Table& table, std::size_t count) {
  constexpr std::int64_t min_slice_pages = 32;
  const Relation& cut = relation(table.id);
  if (cut.storage.empty()) return {};
  recover();
  const std::int64_t pages = to_integer(connection_.query(R"(
      SELECT max(pg_relation_size(relid)) / current_setting('block_size')::bigint
      FROM (SELECT $1::oid::regclass UNION SELECT relid FROM pg_partition_tree($1::oid)) t (relid))",
                                                          {std::to_string(cut.oid)})[0][0]);
  const std::int64_t parts = std::min(static_cast<std::int64_t>(count), pages / min_slice_pages);
  std::vector<std::string> bounds;
  for (std::int64_t part = 1; part < parts; ++part) {
    bounds.push_back(fmt::format("'({},0)'", pages * part / parts));
  }
  return extract::slices_between("ctid", bounds);
}

std::int64_t Snapshot::count_nulls(const extract::Table& table,
                                   const extract::SourceColumn& column) {
  recover();
  const std::string clauses =
      extract::within(table.selection, quote_identifier(column.name) + " IS NULL", "");
  return to_integer(
      connection_.query("SELECT count(*) FROM " + relation(table.id).sql_from() + clauses)[0][0]);
}

std::optional<extract::Horizon> Snapshot::horizon(const extract::Table& table) {
  const std::string& storage = relation(table.id).storage;
  if (storage.empty()) return std::nullopt;
  return extract::Horizon{oldest_running_transaction_, storage};
}

bool Snapshot::has_row_before(const extract::Table& table, const extract::Horizon& horizon) {
  recover();
  return relation(table.id).has_row_before(connection_, horizon.arrival);
}

/// Discards the rest of an abandoned COPY and the effect of an error. The snapshot stays.
void Snapshot::recover() { connection_.execute("ROLLBACK TO ready"); }

std::vector<StreamId> stream_ids(const ConfiguredCatalog& catalog) {
  std::vector<StreamId> ids;
  for (const ConfiguredStream& stream : catalog.streams) ids.push_back(stream.id());
  return ids;
}

}  // namespace culvert::postgres_source
