#include "connectors/duckdb/destination/duckdb_warehouse.hpp"

#include <filesystem>
#include <thread>

#include "connectors/duckdb/destination/duckdb_dialect.hpp"
#include "connectors/duckdb/destination/duckdb_user_tables.hpp"
#include "connectors/shared/arrow/adbc.hpp"
#include "support/files.hpp"

extern "C" AdbcStatusCode duckdb_adbc_init(int version, void* driver, AdbcError* error);

namespace culvert::duckdb {
namespace {

namespace fs = std::filesystem;

/// The driver's status codes say little, but each message starts with its class.
Error explain(const std::string& full_message) {
  const std::string message = full_message.substr(0, full_message.find('\n'));
  const auto says = [&](const char* words) { return message.find(words) != std::string::npos; };
  if (says("Could not set lock")) {
    return {ErrorKind::locked,
            "another process has the DuckDB file open, and only one can while it is written. Close "
            "it, or raise the connector's `lock_timeout`. {}",
            message.substr(0, message.find(". See also"))};
  }
  if (says("Constraint Error") || says("Conversion Error"))
    return {ErrorKind::data, "DuckDB: {}", message};
  if (says("Out of Memory"))
    return {ErrorKind::system, "DuckDB: {}. Raise the connector's `memory_limit`", message};
  if (says("Could not write") || says("fsync"))
    return {ErrorKind::system, "DuckDB: {}. Check the free space beside the file", message};
  return {ErrorKind::system, "DuckDB: {}", message};
}

std::string literal(std::string_view text) { return "'" + replace_all(text, "'", "''") + "'"; }

void roll_back(adbc::Connection& connection) noexcept {
  try {
    connection.execute("ROLLBACK");
  } catch (const std::exception&) {
    // No transaction was open, or the database has failed and keeps nothing of it.
  }
}

/// Fills staging tables from Arrow's record batches, on a connection of its own.
class DuckdbWriter final : public BulkWriter {
 public:
  DuckdbWriter(const adbc::Database& database, const Dialect& dialect)
      : connection_(database), dialect_(dialect) {}

  /// A load that ends leaves a part of a row group, which is compressed again later. And while a
  /// full one is compressed, no rows are taken.
  Appetite appetite() const override {
    return {.load_bytes = SIZE_MAX, .queue_bytes = std::size_t{16} << 20};
  }

  void create(const StagingTable& table) override {
    const std::string name = dialect_.table(table.name);
    in_transaction([&] {
      connection_.execute(dialect_.create_table(name, table.columns));
      connection_.execute(fmt::format("COMMENT ON TABLE {} IS {}", name, literal(staging_mark)));
    });
  }

  /// In a transaction, full row groups go straight to the file and not through its log.
  void load(const StagingTable& table, const NextBatch& next) override {
    // The driver gathers 200,000 rows of one ingest before it hands any on, so there are many.
    constexpr int batches_per_ingest = 32;
    // An ingest runs on one thread, and with more it only spins while it waits for them.
    connection_.execute("SET threads = 1");
    in_transaction([&] {
      for (bool more = true; more;) {
        int count = 0;
        connection_.ingest(catalog_name, table, [&]() -> const RowBatch* {
          if (++count > batches_per_ingest) return nullptr;
          const RowBatch* const batch = next();
          more = batch != nullptr;
          return batch;
        });
      }
    });
  }

  void execute(const std::string& sql) override {
    connection_.execute("RESET threads");
    in_transaction([&] { connection_.execute(sql); });
  }

 private:
  void in_transaction(const std::function<void()>& step) {
    try {
      connection_.execute("BEGIN");
      step();
      connection_.execute("COMMIT");
    } catch (const Error&) {
      roll_back(connection_);
      throw;
    }
  }

  adbc::Connection connection_;
  const Dialect& dialect_;
};

class DuckdbWarehouse final : public Warehouse {
 public:
  explicit DuckdbWarehouse(const Settings& settings)
      : settings_(settings),
        // Absolute, so that DuckDB takes no path for a URL or a home folder.
        path_(fs::absolute(settings.path)),
        database_(duckdb_adbc_init,
                  {{"autoinstall_known_extensions", "false"},
                   {"autoload_known_extensions", "false"},
                   {"temp_directory", settings.writes ? path_ + ".tmp" : ""},
                   // So that full row groups leave memory at once.
                   {"write_buffer_row_group_count", "1"}},
                  explain),
        connection_(database_) {
    configure("SET memory_limit = " + literal(settings.memory_limit));
    execute("SET GLOBAL TimeZone = 'UTC'", {});
    execute("SET GLOBAL Calendar = 'gregorian'", {});
    attach();
  }

  const Dialect& dialect() const override { return dialect_; }

  std::int64_t execute(const std::string& sql, const SqlRow& parameters) override {
    return connection_.execute(sql, parameters);
  }

  std::vector<SqlRow> query(const std::string& sql, const SqlRow& parameters) override {
    return connection_.query(sql, parameters);
  }
  void scan(const std::string& sql, const RowVisitor& visit) override {
    connection_.scan(sql, {}, visit);
  }

  void begin() override {
    execute("RESET threads", {});
    execute("BEGIN", {});
  }

  void rollback() noexcept override { roll_back(connection_); }

  void commit() override {
    try {
      execute("COMMIT", {});
    } catch (const Error& error) {
      // A commit may be in the log although the checkpoint that follows it fails.
      throw Error(ErrorKind::commit_unknown, "{}", error.what());
    }
  }

  std::vector<std::string> relation_names(const std::string& schema) override {
    return first_column(query(R"(
        SELECT table_name FROM information_schema.tables
        WHERE table_catalog = $1 AND lower(table_schema) = lower($2))",
                              {catalog_name, schema}));
  }

  TableFacts describe(const TableName& table) override {
    // Asking the whole catalog would make a run of many tables quadratic.
    try {
      return {first_column(query(
          fmt::format("SELECT name FROM pragma_table_info({})", literal(dialect_.table(table))),
          {}))};
    } catch (const Error& error) {
      if (std::string_view(error.what()).find("Catalog Error") == std::string_view::npos) throw;
      return {};
    }
  }

  std::vector<std::string> blockers(const TableName& table, const Column& from,
                                    const Column* to) override {
    // Any index forbids both changes. DuckDB records no dependencies of views, so whatever mentions
    // a column that would be dropped counts.
    return first_column(query(R"(
        SELECT 'index ' || index_name FROM duckdb_indexes()
        WHERE database_name = $1 AND lower(schema_name) = lower($2) AND table_name = $3
        UNION ALL
        SELECT constraint_text FROM duckdb_constraints()
        WHERE database_name = $1 AND lower(schema_name) = lower($2) AND table_name = $3
          AND constraint_type <> 'NOT NULL' AND list_contains(constraint_column_names, $5)
        UNION ALL
        SELECT 'view ' || view_name FROM duckdb_views()
        WHERE database_name = $1 AND NOT internal AND contains(lower(sql), lower($4)))",
                              {catalog_name, table.schema, table.name,
                               to == nullptr ? SqlValue(from.name) : SqlValue(), from.name}));
  }

  /// DuckDB's foreign keys cannot cascade.
  std::vector<Cascade> cascades() override { return {}; }
  bool retyping_disturbs_readers(const TableName& /*table*/) override { return false; }

  std::string configured_schema() const override { return settings_.schema; }
  UserTables& user_tables() override { return *user_tables_; }
  void require_write_access(bool /*merges*/) override { require_writable_with_folder(path_); }

  // While we have the file open, no other process has. That is the lock, and it means that no other
  // run's commit is under way and that all staging is dead.
  void lock(const std::vector<TableName>& /*targets*/, const std::string& /*run_id*/) override {}
  void announce_commit(const std::string& /*run_id*/) override {}
  void await_commit(const std::string& /*run_id*/) override {}

  void remove_dead_staging() override {
    for (const SqlRow& row :
         query(R"(
        SELECT schema_name, table_name FROM duckdb_tables()
        WHERE database_name = $1 AND starts_with(table_name, $2) AND comment = $3)",
               {catalog_name, std::string(staging_prefix), std::string(staging_mark)})) {
      drop_staging({*row[0], *row[1]});
    }
  }

  void create_schemas(const std::set<std::string>& schemas) override {
    for (const std::string& schema : schemas) {
      execute(
          fmt::format("CREATE SCHEMA IF NOT EXISTS {}.{}", catalog_name, dialect_.quote(schema)),
          {});
    }
  }

  void change_tables(const std::vector<TableChange>& changes) override {
    for (const TableChange& change : changes) {
      const std::string head = "ALTER TABLE " + dialect_.table(change.table);
      for (const auto& [from, to, blank] : change.retyped) {
        if (dialect_.column_type(from) == dialect_.column_type(to)) continue;
        alter(fmt::format("{} ALTER {} TYPE {} USING {}", head, dialect_.quote(to.name),
                          dialect_.column_type(to),
                          blank ? "NULL" : dialect_.widened_value(from, to)));
      }
      for (const Column& column : change.added)
        alter(head + " ADD COLUMN " + dialect_.column_definitions({column}));
    }
  }

  void allow_changes(const std::vector<TableLayout>& /*tables*/) override {}

  std::unique_ptr<BulkWriter> bulk_writer(std::size_t /*number*/) override {
    return std::make_unique<DuckdbWriter>(database_, dialect_);
  }

  void adopt(const std::vector<Adoption>& adoptions) override {
    for (const auto& [staging, table] : adoptions) {
      alter(fmt::format("COMMENT ON TABLE {} IS NULL", dialect_.table(staging)));
      alter(fmt::format("ALTER TABLE {} RENAME TO {}", dialect_.table(staging),
                        dialect_.quote(table.name)));
    }
  }

  void drop_staging(const TableName& staging) override {
    execute("DROP TABLE IF EXISTS " + dialect_.table(staging), {});
  }

 private:
  /// For a statement that fails only if a setting is wrong.
  void configure(const std::string& sql) {
    try {
      execute(sql, {});
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::locked) throw;
      throw Error(ErrorKind::configuration, "{}. Check the destination's settings", error.what());
    }
  }

  void attach() {
    std::error_code unreadable;
    const bool exists = fs::exists(path_, unreadable);
    // A new file gets the oldest format, so that DuckDB 1.1 and later can open it.
    const char* const options =
        exists ? (settings_.writes ? "" : ", READ_ONLY") : ", STORAGE_VERSION 'v1.0.0'";
    const std::string sql = fmt::format("ATTACH {} AS {} (TYPE duckdb{})",
                                        literal(exists || settings_.writes ? path_ : ":memory:"),
                                        catalog_name, options);
    for (const auto deadline = std::chrono::steady_clock::now() + settings_.wait.limit;;) {
      try {
        return configure(sql);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::locked || std::chrono::steady_clock::now() >= deadline)
          throw;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

  Settings settings_;
  std::string path_;
  DuckdbDialect dialect_;
  adbc::Database database_;
  adbc::Connection connection_;
  std::unique_ptr<UserTables> user_tables_ = make_user_tables(*this);
};

}  // namespace

std::unique_ptr<Warehouse> open_warehouse(const Settings& settings) {
  return std::make_unique<DuckdbWarehouse>(settings);
}

}  // namespace culvert::duckdb
