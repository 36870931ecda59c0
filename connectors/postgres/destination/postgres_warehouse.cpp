#include "connectors/postgres/destination/postgres_warehouse.hpp"

#include <chrono>
#include <optional>
#include <thread>

#include "connectors/postgres/destination/postgres_dialect.hpp"
#include "connectors/postgres/destination/postgres_user_tables.hpp"
#include "connectors/postgres/destination/postgres_writer.hpp"
#include "connectors/postgres/destination/refreeze.hpp"
#include "connectors/postgres/destination/run_locks.hpp"
#include "protocol/text.hpp"

namespace culvert::postgres {
namespace {

constexpr std::string_view lock_not_available = "55P03";
constexpr std::string_view watch_client = "; SET LOCAL client_connection_check_interval = '1s'";

/// With that setting the server stops a killed run's statement, and so frees that run's tables.
/// PostgreSQL 13 lacks it, and servers on Windows refuse it.
bool can_watch_client(Connection& connection) {
  try {
    connection.execute("SELECT" + std::string(watch_client));
    return true;
  } catch (const ServerError& error) {
    if (error.kind() == ErrorKind::transient) throw;
    return false;
  }
}

class PostgresWarehouse final : public Warehouse {
 public:
  PostgresWarehouse(const Server& server, std::string schema)
      : server_(server),
        schema_(std::move(schema)),
        connection_(std::make_shared<Connection>(server, "load")),
        dialect_(connection_->server_version(), connection_->money_digits()) {
    if (schema_.size() > dialect_.traits().max_name_bytes) {
      throw Error(ErrorKind::configuration, "`schema` is longer than PostgreSQL's {} bytes",
                  dialect_.traits().max_name_bytes);
    }
  }

  const Dialect& dialect() const override { return dialect_; }
  std::string configured_schema() const override { return schema_; }
  UserTables& user_tables() override { return *user_tables_; }

  void require_write_access(bool merges) override {
    const std::string schema = home_schema(*this);
    const std::vector<std::string> grants = first_column(query(R"(
        SELECT format('GRANT CREATE ON %s TO %I',
                      CASE WHEN n.oid IS NULL THEN format('DATABASE %I', current_database())
                           ELSE format('SCHEMA %I', $1::text) END, current_user)
        FROM (SELECT) AS one LEFT JOIN pg_namespace AS n ON n.nspname = $1
        WHERE NOT coalesce(has_schema_privilege(n.oid, 'CREATE'),
                           has_database_privilege(current_database(), 'CREATE')))",
                                                               {schema}));
    if (!grants.empty()) {
      throw Error(ErrorKind::configuration,
                  "the user may not create tables in schema '{}'. Set another `schema`, or run: {}",
                  schema, grants[0]);
    }
    for (const SqlRow& row : query(R"(
        SELECT format('GRANT TEMPORARY ON DATABASE %I TO %I', current_database(), current_user)
        WHERE $1 AND NOT has_database_privilege(current_database(), 'TEMPORARY'))",
                                   {merges ? "true" : "false"})) {
      throw Error(ErrorKind::configuration,
                  "keyed modes need a temporary table, which the user may not create. Run: {}",
                  *row[0]);
    }
    if (!query("SELECT 1 WHERE current_setting('transaction_read_only')::boolean", {}).empty()) {
      throw Error(ErrorKind::configuration, "the server is read-only. Connect to the primary");
    }
  }

  std::int64_t execute(const std::string& sql, const SqlRow& parameters) override {
    return connection_->execute(sql, parameters);
  }
  std::vector<SqlRow> query(const std::string& sql, const SqlRow& parameters) override {
    return connection_->query(sql, parameters);
  }
  void scan(const std::string& sql, const RowVisitor& visit) override {
    execute("DECLARE scanned NO SCROLL CURSOR FOR " + sql, {});
    for (std::vector<SqlRow> rows; !(rows = query("FETCH 500 FROM scanned", {})).empty();) {
      std::ranges::for_each(rows, visit);
    }
    execute("CLOSE scanned", {});
  }

  void begin() override {
    execute(begin_watched() +
                "; SELECT set_config('synchronous_commit', 'local', true)"
                " WHERE current_setting('synchronous_commit') = 'off'",
            {});
  }

  void commit() override {
    // This fails in an aborted transaction, where COMMIT would roll back and report success.
    execute("SELECT 1", {});
    try {
      execute("COMMIT", {});
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::transient && connection_->is_open()) throw;
      throw Error(ErrorKind::commit_unknown, "{}", error.what());
    }
  }

  void rollback() noexcept override { roll_back(*connection_); }

  void lock(const std::vector<TableName>& targets, const std::string& run_id) override {
    run_id_ = run_id;
    locks_.emplace(server_, targets, run_id);
  }

  void announce_commit(const std::string& run_id) override { wait_for(lock_key("commit", run_id)); }

  bool has_stayed_up() override { return locks_->are_held(); }

  void await_commit(const std::string& run_id) override {
    execute(fmt::format("BEGIN; SET LOCAL lock_timeout = '30s'; SELECT pg_advisory_xact_lock({}); "
                        "ROLLBACK",
                        lock_key("commit", run_id)),
            {});
  }

  void remove_dead_staging() override {
    for (const SqlRow& row : query(R"(
          SELECT n.nspname, c.relname, substr(d.description, length($2) + 1)
          FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
          JOIN pg_description AS d ON (d.objoid, d.classoid, d.objsubid) = (c.oid, c.tableoid, 0)
          WHERE starts_with(c.relname::text, $1) AND starts_with(d.description, $2)
            AND pg_has_role(c.relowner, 'USAGE'))",
                                   {std::string(staging_prefix), std::string(staging_mark)})) {
      if (!is_alive(*row[2])) drop_if_free({*row[0], *row[1]});
    }
  }

  std::vector<std::string> relation_names(const std::string& schema) override {
    return first_column(query(R"(
        SELECT relname FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
        WHERE n.nspname = $1 AND relname = lower(relname COLLATE "C"))",
                              {schema}));
  }

  TableFacts describe(const TableName& table) override {
    const std::vector<SqlRow> rows = query(R"(
        SELECT attname, (SELECT min(1) FROM pg_index JOIN pg_class AS i ON i.oid = indexrelid
                         WHERE indrelid = to_regclass($1) AND starts_with(i.relname::text, $2))
        FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped
        ORDER BY attnum)",
                                           {dialect_.table(table), std::string(index_prefix)});
    return {first_column(rows), !rows.empty() && rows[0][1]};
  }

  std::vector<std::string> blockers(const TableName& table, const Column& from,
                                    const Column* to) override {
    // Indexes and constraints follow a change of type, but would go with a dropped column.
    // The last two conditions find generated columns, from version 15 and before it.
    return first_column(
        query(R"(
        SELECT DISTINCT coalesce('view ' || r.ev_class::regclass::text,
                                 pg_describe_object(d.classid, d.objid, d.objsubid))
        FROM pg_depend AS d
        JOIN pg_attribute AS a ON (a.attrelid, a.attnum) = (d.refobjid, d.refobjsubid)
        LEFT JOIN pg_rewrite AS r ON (r.tableoid, r.oid) = (d.classid, d.objid)
        WHERE d.refclassid = 'pg_class'::regclass AND a.attrelid = to_regclass($1) AND a.attname = $2
          AND ($3::boolean OR d.classid::regclass::text IN ('pg_rewrite', 'pg_trigger', 'pg_policy')
               OR (d.classid = 'pg_attrdef'::regclass AND d.deptype = 'n')
               OR (d.classid = 'pg_class'::regclass AND d.objsubid > 0))
        ORDER BY 1)",
              {dialect_.table(table), from.name, to == nullptr ? "true" : "false"}));
  }

  std::vector<Cascade> cascades() override {
    std::vector<Cascade> found;
    for (const SqlRow& row : query(R"(
        SELECT conname, tn.nspname, t.relname, fn.nspname, f.relname FROM pg_constraint
        JOIN pg_class AS t ON t.oid = confrelid JOIN pg_namespace AS tn ON tn.oid = t.relnamespace
        JOIN pg_class AS f ON f.oid = conrelid JOIN pg_namespace AS fn ON fn.oid = f.relnamespace
        WHERE contype = 'f' AND confdeltype IN ('c', 'n', 'd'))",
                                   {})) {
      found.push_back({*row[0], {*row[1], *row[2]}, {*row[3], *row[4]}});
    }
    return found;
  }

  void create_schemas(const std::set<std::string>& schemas) override {
    wait_for(lock_key("setup", ""));
    for (const std::string& schema : schemas) {
      // IF NOT EXISTS would need the right to create it even when it exists.
      if (!query("SELECT 1 FROM pg_namespace WHERE nspname = $1", {schema}).empty()) continue;
      execute("CREATE SCHEMA " + quote_identifier(schema), {});
    }
  }

  void alter(const std::string& sql) override {
    for (const auto deadline = std::chrono::steady_clock::now() + server_.wait.limit;;) {
      try {
        execute("SAVEPOINT ddl; SET LOCAL lock_timeout = '2s'; " + sql +
                    "; SET LOCAL lock_timeout TO DEFAULT; RELEASE ddl",
                {});
        return;
      } catch (const ServerError& error) {
        if (error.sqlstate() != lock_not_available) throw;
        if (std::chrono::steady_clock::now() >= deadline) {
          throw Error(ErrorKind::transient,
                      "a table must be altered, but other sessions have kept it locked for {}. End "
                      "their transactions, or raise the connector's `lock_timeout`",
                      server_.wait.limit_text());
        }
      }
      execute("ROLLBACK TO ddl; RELEASE ddl", {});
      // Lets the readers that queued behind us through.
      std::this_thread::sleep_for(std::chrono::seconds(2));
    }
  }

  void change_tables(const std::vector<TableChange>& changes) override {
    // All at once, so that none is held while another is awaited.
    std::vector<std::string> names;
    for (const TableChange& change : changes) names.push_back(dialect_.table(change.table));
    if (!names.empty()) alter("LOCK TABLE " + join(names, ", "));
    for (const TableChange& change : changes) change_table(change);
  }

  bool retyping_disturbs_readers(const TableName& table) override {
    return !can_refreeze(*connection_, dialect_.table(table));
  }

  /// A table in a publication refuses DELETE and UPDATE unless it has a replica identity.
  void allow_changes(const std::vector<TableLayout>& tables) override {
    if (!publishes_) {
      publishes_ = !query("SELECT FROM pg_publication WHERE pubdelete OR pubupdate", {}).empty();
    }
    if (!*publishes_) return;
    Json names = Json::array();
    for (const TableLayout& table : tables) names.push_back(dialect_.table(table.name));
    for (const SqlRow& row : query(R"(
        SELECT name FROM json_array_elements_text($1) name JOIN pg_class c ON c.oid = to_regclass(name)
        WHERE c.relreplident = 'd'
          AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)
          AND c.oid IN (SELECT t.relid FROM pg_publication, pg_get_publication_tables(pubname::text) t
                        WHERE pubdelete OR pubupdate))",
                                   {names.dump()})) {
      Transaction transaction(*this);
      alter("ALTER TABLE " + *row[0] + " REPLICA IDENTITY FULL");
      transaction.commit();
    }
  }

  void analyze(const std::string& table, const std::string& columns) override {
    // The columns hold hashes and flags, of which a small sample says enough.
    execute(
        fmt::format("SET LOCAL default_statistics_target = 10; ANALYZE {} ({})", table, columns),
        {});
  }

  void drop_staging(const TableName& staging) override {
    execute(
        "SET LOCAL lock_timeout = '2s'; SET LOCAL synchronous_commit = off; "
        "DROP TABLE IF EXISTS " +
            dialect_.staging_table(staging),
        {});
  }

  void adopt(const std::vector<Adoption>& adoptions) override {
    for (const auto& [staging, table] : adoptions) {
      alter(fmt::format("COMMENT ON TABLE {0} IS NULL; ALTER TABLE {0} RENAME TO {1}",
                        dialect_.table(staging), dialect_.quote(table.name)));
    }
  }

  std::unique_ptr<BulkWriter> bulk_writer(std::size_t number) override {
    return std::make_unique<PostgresWriter>(
        number == 0 ? connection_ : std::make_shared<Connection>(server_, "load"), dialect_,
        begin_watched(), std::string(staging_mark) + run_id_);
  }

 private:
  /// The first call is the main thread's, for writer 0 at the latest.
  const std::string& begin_watched() {
    if (begin_watched_.empty()) {
      begin_watched_ = begin_statement(*connection_);
      if (can_watch_client(*connection_)) begin_watched_ += watch_client;
    }
    return begin_watched_;
  }

  void change_table(const TableChange& change) {
    const std::string table = dialect_.table(change.table);
    for (const Column& column : change.added) {
      alter(fmt::format("ALTER TABLE {} ADD COLUMN {}", table,
                        dialect_.column_definitions({column})));
    }
    bool rewritten = false;
    for (const auto& [from, to, blank] : change.retyped) {
      if (dialect_.column_type(from) == dialect_.column_type(to)) continue;
      alter(fmt::format("ALTER TABLE {} ALTER COLUMN {} TYPE {} USING {}", table,
                        dialect_.quote(to.name), dialect_.column_type(to),
                        blank ? "NULL" : dialect_.widened_value(from, to)));
      rewritten = change.has_rows;
    }
    if (rewritten && can_refreeze(*connection_, table)) refreeze(*connection_, table);
  }

  void wait_for(const std::string& key) {
    execute("SELECT pg_advisory_xact_lock(" + key + ")", {});
  }

  /// A retry has its first attempt's id, and only looks while it has no staging of its own.
  bool is_alive(const std::string& run_id) {
    return run_id != run_id_ &&
           query("SELECT 1 WHERE pg_try_advisory_xact_lock(" + lock_key("run", run_id) + ")", {})
               .empty();
  }

  void drop_if_free(const TableName& staging) {
    try {
      drop_staging(staging);
    } catch (const ServerError& error) {
      if (error.sqlstate() != lock_not_available) throw;
    }
  }

  Server server_;
  std::string schema_;
  std::string run_id_;
  std::optional<RunLocks> locks_;
  std::shared_ptr<Connection> connection_;
  PostgresDialect dialect_;
  // Each is asked of the server when it is first needed.
  std::string begin_watched_;
  std::optional<bool> publishes_;
  std::unique_ptr<UserTables> user_tables_ = make_user_tables(*this);
};

}  // namespace

std::unique_ptr<Warehouse> open_warehouse(const Server& server, const std::string& schema) {
  return std::make_unique<PostgresWarehouse>(server, schema);
}

}  // namespace culvert::postgres
