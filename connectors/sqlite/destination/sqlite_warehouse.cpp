#include "connectors/sqlite/destination/sqlite_warehouse.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "connectors/sqlite/destination/sqlite_dialect.hpp"
#include "connectors/sqlite/destination/sqlite_user_tables.hpp"
#include "connectors/sqlite/destination/sqlite_writer.hpp"
#include "protocol/decimal.hpp"
#include "support/digest.hpp"
#include "support/files.hpp"

namespace culvert::sqlite {
namespace {

/// A table's lock is a range of bytes far beyond the file's end and SQLite's own locks, so it needs
/// no file of its own and ends with the process. Its length is the holder's process id.
flock lock_range(const TableName& target) {
  constexpr int process_id_bits = 23;
  const auto slot = static_cast<off_t>(stable_hash(target.name) >> 26) + (off_t{1} << 38);
  return {.l_type = F_WRLCK,
          .l_whence = SEEK_SET,
          .l_start = slot << process_id_bits,
          .l_len = getpid()};
}

class SqliteWarehouse final : public Warehouse {
 public:
  SqliteWarehouse(const std::string& path, SqliteDatabase::Access access, const LockWait& wait)
      : path_(path), database_(path, access, wait) {
    database_.execute("PRAGMA temp_store = FILE");
    // Staging is written once and read once, a system call for each page. Its file has no name, so
    // overwriting it with zeros, as Debian's SQLite would, hides nothing.
    database_.execute("PRAGMA temp.page_size = 32768");
    database_.execute("PRAGMA temp.secure_delete = OFF");
    database_.define_function(
        "base64", [](std::string_view bytes) { return SqlValue(encode_base64(bytes)); });
    database_.define_exact_functions();
  }

  const Dialect& dialect() const override { return dialect_; }

  std::string configured_schema() const override { return ""; }
  UserTables& user_tables() override { return *user_tables_; }

  void require_write_access(bool /*merges*/) override { require_writable_with_folder(path_); }

  std::int64_t execute(const std::string& sql, const SqlRow& parameters) override {
    return database_.execute(sql, parameters);
  }
  std::vector<SqlRow> query(const std::string& sql, const SqlRow& parameters) override {
    return database_.query(sql, parameters);
  }
  void scan(const std::string& sql, const RowVisitor& visit) override {
    database_.scan(sql, {}, visit);
  }

  void begin() override { database_.execute("BEGIN IMMEDIATE"); }
  void commit() override { database_.execute("COMMIT"); }
  void rollback() noexcept override { roll_back(database_); }

  void lock(const std::vector<TableName>& targets, const std::string& /*run_id*/) override {
    locks_ = FileDescriptor::open(path_, O_RDWR);
    for (const TableName& target : targets) {
      flock range = lock_range(target);
      if (keep_trying([&] { return fcntl(locks_.get(), F_OFD_SETLK, &range) == 0; })) continue;
      if (errno != EAGAIN && errno != EACCES) throw errno_error("cannot lock " + path_);
      fcntl(locks_.get(), F_OFD_GETLK, &range);
      throw locked_error(target, fmt::format("the run in process {}", range.l_len));
    }
  }

  std::vector<std::string> relation_names(const std::string& /*schema*/) override {
    return first_column(query("SELECT name FROM main.sqlite_master WHERE type <> 'trigger'", {}));
  }

  TableFacts describe(const TableName& table) override {
    return {first_column(query("SELECT name FROM pragma_table_info($1, 'main')", {table.name})),
            !query("SELECT 1 FROM pragma_index_list($1, 'main') WHERE instr(name, $2) = 1",
                   {table.name, std::string(index_prefix)})
                 .empty()};
  }

  std::vector<std::string> blockers(const TableName& /*table*/, const Column& from,
                                    const Column* to) override {
    if (to != nullptr) return {};
    // SQLite records no dependencies, so whatever mentions the column counts.
    return first_column(query(R"(
        SELECT type || ' ' || name FROM main.sqlite_master
        WHERE type <> 'table' AND instr(name, $2) <> 1
          AND (instr(lower(sql), lower($1)) OR instr(lower(sql), lower(replace($1, '"', '""')))))",
                              {from.name, std::string(index_prefix)}));
  }

  /// Foreign keys are off in our connection.
  std::vector<Cascade> cascades() override { return {}; }
  bool retyping_disturbs_readers(const TableName& /*table*/) override { return false; }

  void create_schemas(const std::set<std::string>& /*schemas*/) override {}
  void allow_changes(const std::vector<TableLayout>& /*tables*/) override {}

  void change_tables(const std::vector<TableChange>& changes) override {
    for (const TableChange& change : changes) {
      for (const Column& column : change.added) {
        execute(fmt::format("ALTER TABLE {} ADD COLUMN {}", dialect_.table(change.table),
                            dialect_.column_definitions({column})),
                {});
      }
      for (const auto& [from, to, blank] : change.retyped) retype(change.table, from, to, blank);
    }
  }

  // A commit runs in the process that asks for it, so none outlives that process.
  void announce_commit(const std::string& /*run_id*/) override {}
  void await_commit(const std::string& /*run_id*/) override {}

  // Staging is in a temporary file, which cannot be adopted and goes with its process.
  void adopt(const std::vector<Adoption>& /*adoptions*/) override {
    throw Error(ErrorKind::system, "SQLite cannot rename a temporary table into its file");
  }
  void remove_dead_staging() override {}

  void drop_staging(const TableName& staging) override {
    execute("DROP TABLE " + dialect_.staging_table(staging), {});
  }

  std::unique_ptr<BulkWriter> bulk_writer(std::size_t /*number*/) override {
    return std::make_unique<SqliteWriter>(database_, dialect_);
  }

 private:
  void retype(const TableName& table, const Column& from, const Column& to, bool blank) {
    const bool redeclared = dialect_.column_type(from) != dialect_.column_type(to);
    if (redeclared) redeclare(table, from, to);
    if (blank) return;
    execute(fmt::format("UPDATE {0} SET {1} = {2} WHERE {1} IS NOT NULL", dialect_.table(table),
                        dialect_.quote(from.name), SqliteDialect::widened_value(from, to)),
            {});
    if (redeclared) execute("REINDEX " + dialect_.table(table), {});
  }

  /// SQLite has no ALTER COLUMN, and rebuilding the table would lose its triggers and indexes. Its
  /// manual allows editing the stored statement instead, as long as the file's content still fits.
  void redeclare(const TableName& table, const Column& from, const Column& to) {
    const std::string where = " WHERE type = 'table' AND name = $1";
    const std::string sql = dialect_.with_column_type(
        first_column(query("SELECT sql FROM main.sqlite_master" + where, {table.name})).at(0), from,
        to);
    if (sql.empty()) {
      throw Error(ErrorKind::data,
                  "column '{}' of '{}' was changed by hand, so it cannot be widened. Drop the "
                  "table, or set a new `table:`",
                  from.name, table.name);
    }
    const auto version = parse_integer(first_column(query("PRAGMA schema_version", {})).at(0));
    execute("PRAGMA writable_schema = ON", {});
    execute("UPDATE main.sqlite_master SET sql = $2" + where, {table.name, sql});
    execute(fmt::format("PRAGMA schema_version = {}", version.value_or(0) + 1), {});
    execute("PRAGMA writable_schema = RESET", {});
  }

  std::string path_;
  SqliteDialect dialect_;
  /// Outlives the connection: closing any descriptor of the file drops SQLite's own locks on it.
  FileDescriptor locks_;
  SqliteDatabase database_;
  std::unique_ptr<UserTables> user_tables_ = make_user_tables(*this);
};

}  // namespace

std::unique_ptr<Warehouse> open_warehouse(const std::string& path, bool create,
                                          const LockWait& wait) {
  using Access = SqliteDatabase::Access;
  // Never read-only: that cannot roll back the journal of a killed run.
  const bool real = create || access(path.c_str(), F_OK) == 0;
  return std::make_unique<SqliteWarehouse>(path, real ? Access::create : Access::memory, wait);
}

}  // namespace culvert::sqlite
