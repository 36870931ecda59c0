#include "connectors/mysql/destination/mysql_warehouse.hpp"

#include <algorithm>
#include <thread>

#include "connectors/mysql/destination/mysql_dialect.hpp"
#include "connectors/mysql/destination/mysql_user_tables.hpp"
#include "connectors/mysql/destination/mysql_writer.hpp"
#include "connectors/mysql/destination/run_locks.hpp"
#include "connectors/mysql/destination/table_changes.hpp"

namespace culvert::mysql {
namespace {

class MysqlWarehouse final : public Warehouse {
 public:
  MysqlWarehouse(const Server& server, const std::string& schema)
      : server_(server),
        schema_(schema),
        connection_(std::make_shared<Connection>(server)),
        dialect_(connection_->product(), connection_->binary_collation(), schema) {}

  const Dialect& dialect() const override { return dialect_; }

  std::int64_t execute(const std::string& sql, const SqlRow& parameters) override {
    const bool was_open = connection_->in_transaction();
    const std::int64_t rows = connection_->execute(sql, parameters);
    if (was_open && !connection_->in_transaction()) {
      throw Error(ErrorKind::commit_unknown, "the server ended the transaction at: {}",
                  abbreviated(trim(sql)));
    }
    // Even in strict mode, a column that a user has narrowed drops digits with only a note.
    const std::string cut =
        was_open ? connection_->first_warning(Connection::Warnings::truncations) : "";
    if (cut.empty()) return rows;
    throw Error(ErrorKind::data, "{}: {}. If the column's type was changed by hand, change it back",
                connection_->product(), cut);
  }

  std::vector<SqlRow> query(const std::string& sql, const SqlRow& parameters) override {
    return connection_->query(sql, parameters);
  }
  void scan(const std::string& sql, const RowVisitor& visit) override {
    connection_->scan(sql, {}, visit);
  }

  void begin() override { connection_->execute("START TRANSACTION"); }
  void commit() override { execute_once("COMMIT AND NO CHAIN NO RELEASE"); }

  void rollback() noexcept override {
    try {
      if (connection_->in_transaction()) connection_->execute("ROLLBACK AND NO CHAIN NO RELEASE");
    } catch (const std::exception&) {
      // The connection is lost, and the server rolls back.
    }
  }

  std::vector<std::string> relation_names(const std::string& schema) override {
    std::vector<std::string> names = first_column(query(
        "SELECT table_name FROM information_schema.tables WHERE table_schema = $1", {schema}));
    std::erase_if(names, [](const std::string& name) { return name != ascii_lower(name); });
    return names;
  }

  TableFacts describe(const TableName& table) override {
    TableFacts facts;
    for (const SqlRow& row : query(R"(
        SELECT column_name, column_type, column_comment = 'JSON' FROM information_schema.columns
        WHERE table_schema = $1 AND table_name = $2 ORDER BY ordinal_position)",
                                   {table.schema, table.name})) {
      facts.columns.push_back(*row[0]);
      facts.types[*row[0]] = *row[1] + (row[2] == "1" ? " for JSON" : "");
    }
    facts.indexed =
        std::ranges::any_of(indexes_of(*connection_, table, {}),
                            [](const std::string& name) { return name.starts_with(index_prefix); });
    return facts;
  }

  std::vector<std::string> blockers(const TableName& table, const Column& from,
                                    const Column* to) override {
    if (to != nullptr) return retyping_blockers(*connection_, dialect_, table, from, *to);
    std::vector<std::string> found;
    for (const std::string& name : indexes_of(*connection_, table, from.name))
      found.push_back("index " + name);
    // The server records no dependencies of columns, but it spells them out in a view's definition.
    for (const SqlRow& row :
         query(R"(
        SELECT table_name FROM information_schema.views
        WHERE table_schema = $1 AND locate($2, view_definition) AND locate($3, view_definition))",
               {table.schema, dialect_.quote(table.name), dialect_.quote(from.name)})) {
      found.push_back("view " + *row[0]);
    }
    return found;
  }

  std::vector<Cascade> cascades() override {
    std::vector<Cascade> found;
    for (const SqlRow& row : query(R"(
        SELECT constraint_name, referenced_table_name, constraint_schema, table_name,
               unique_constraint_schema
        FROM information_schema.referential_constraints
        WHERE delete_rule IN ('CASCADE', 'SET NULL'))",
                                   {})) {
      found.push_back({*row[0], {*row[4], *row[1]}, {*row[2], *row[3]}});
    }
    return found;
  }

  /// Such a transaction gets an error from the server, and not an empty table.
  bool retyping_disturbs_readers(const TableName& /*table*/) override { return false; }

  std::string configured_schema() const override { return schema_; }
  UserTables& user_tables() override { return *user_tables_; }

  /// Roles and patterns in grants hide a user's rights, so the server is asked. It checks them when
  /// it prepares a statement.
  void require_write_access(bool merges) override {
    const std::string table = fmt::format("{}.{}probe", dialect_.quote(schema_), staging_prefix);
    std::vector<std::string> probes{"CREATE TABLE " + table + " (a INT)", "DROP TABLE " + table};
    if (merges) probes.push_back("CREATE TEMPORARY TABLE " + table + " (a INT)");
    if (!has_schema(schema_)) probes = {"CREATE DATABASE " + dialect_.quote(schema_)};
    for (const std::string& probe : probes) connection_->execute("PREPARE probe FROM $1", {probe});
  }

  void lock(const std::vector<TableName>& targets, const std::string& run_id) override {
    for (const TableName& target : targets) used_schemas_.insert(target.schema);
    run_id_ = run_id;
    locks_.emplace(server_, targets, run_id);
    // The server carries a killed run's last statement to its end, and that may be an ALTER.
    for (const TableName& target : targets) {
      if (take_lock(*connection_, "work", target.label(), server_.wait.limit)) continue;
      throw locked_error(target, "the last statement of a run that has died");
    }
  }

  void create_schemas(const std::set<std::string>& schemas) override {
    for (const std::string& schema : schemas) {
      if (!has_schema(schema))
        execute("CREATE DATABASE IF NOT EXISTS " + dialect_.quote(schema), {});
    }
    // A DELETE with an alias needs a current database.
    execute("USE " + dialect_.quote(schema_), {});
  }

  void change_tables(const std::vector<TableChange>& changes) override {
    for (const TableChange& change : changes) change_table(*this, dialect_, change);
  }

  void alter(const std::string& sql) override {
    for (const auto deadline = std::chrono::steady_clock::now() + server_.wait.limit;;) {
      try {
        return without_long_wait([&] { execute(sql, {}); });
      } catch (const ServerError& error) {
        if (!error.is_lock_timeout() || std::chrono::steady_clock::now() >= deadline) throw;
      }
      // Lets the readers that queued behind us through.
      std::this_thread::sleep_for(std::chrono::seconds(2));
    }
  }

  void allow_changes(const std::vector<TableLayout>& tables) override {
    for (const TableLayout& table : tables) {
      for (const SqlRow& row : query(R"(
          SELECT engine FROM information_schema.tables
          WHERE table_schema = $1 AND table_name = $2 AND engine <> 'InnoDB')",
                                     {table.name.schema, table.name.name})) {
        throw engine_error(dialect_, table.name, *row[0]);
      }
    }
  }

  std::unique_ptr<BulkWriter> bulk_writer(std::size_t number) override {
    return std::make_unique<MysqlWriter>(
        number == 0 ? connection_ : std::make_shared<Connection>(server_), dialect_,
        std::string(staging_mark) + run_id_);
  }

  /// The lock stays until the connection ends, and so covers the adoption too.
  void announce_commit(const std::string& run_id) override { wait_for_commit(run_id); }

  void await_commit(const std::string& run_id) override {
    wait_for_commit(run_id);
    release_lock(*connection_, "commit", run_id);
  }

  void adopt(const std::vector<Adoption>& adoptions) override {
    std::vector<std::string> renames;
    for (const auto& [staging, table] : adoptions) {
      renames.push_back(dialect_.table(staging) + " TO " + dialect_.table(table));
    }
    execute_once("RENAME TABLE " + join(renames, ", "));
    try_to("clear the comments of the new tables", [&] {
      for (const Adoption& each : adoptions)
        alter("ALTER TABLE " + dialect_.table(each.table) + " COMMENT = ''");
    });
  }

  void drop_staging(const TableName& staging) override {
    without_long_wait([&] { execute("DROP TABLE IF EXISTS " + dialect_.table(staging), {}); });
  }

  void remove_dead_staging() override {
    for (const std::string& schema : used_schemas_) remove_dead_staging_in(schema);
  }

  void remove_dead_staging_in(const std::string& schema) {
    for (const SqlRow& row : query(R"(
        SELECT table_name, table_comment FROM information_schema.tables
        WHERE table_schema = $1 AND table_name LIKE $2)",
                                   {schema, std::string(staging_prefix) + "%"})) {
      const std::string comment = row[1].value_or("");
      if (!comment.starts_with(staging_mark) || !row[0]->starts_with(staging_prefix)) continue;
      if (!locks_->is_other_live_run(comment.substr(staging_mark.size())))
        drop_staging({schema, *row[0]});
    }
  }

 private:
  bool has_schema(const std::string& schema) {
    return !query("SELECT 1 FROM information_schema.schemata WHERE schema_name = $1", {schema})
                .empty();
  }

  /// For a statement that may have taken effect although its answer was lost.
  void execute_once(const std::string& sql) {
    try {
      connection_->execute(sql);
    } catch (const ServerError& error) {
      if (!error.is_lost_connection()) throw;
      throw Error(ErrorKind::commit_unknown, "{}", error.what());
    }
  }

  void wait_for_commit(const std::string& run_id) {
    if (take_lock(*connection_, "commit", run_id, server_.wait.limit)) return;
    throw Error(ErrorKind::transient, "the server is still working on the run's commit");
  }

  /// While DDL waits for a table, every new reader waits behind it.
  void without_long_wait(const std::function<void()>& step) {
    const auto restore = [&] { execute("SET lock_wait_timeout = @@innodb_lock_wait_timeout", {}); };
    execute("SET lock_wait_timeout = 2", {});
    try {
      step();
    } catch (const ServerError& error) {
      if (!error.is_lost_connection()) restore();
      throw;
    }
    restore();
  }

  Server server_;
  std::string schema_;
  std::string run_id_;
  std::optional<RunLocks> locks_;
  std::shared_ptr<Connection> connection_;
  MysqlDialect dialect_;
  std::set<std::string> used_schemas_{schema_};
  std::unique_ptr<UserTables> user_tables_ = make_user_tables(*this);
};

}  // namespace

std::unique_ptr<Warehouse> open_warehouse(const Server& server, const std::string& schema) {
  if (schema.empty() && server.database.empty()) {
    throw Error(ErrorKind::configuration,
                "the `url` names no database. End it with /DATABASE, or set `schema`");
  }
  return std::make_unique<MysqlWarehouse>(server, schema.empty() ? server.database : schema);
}

}  // namespace culvert::mysql
