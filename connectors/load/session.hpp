#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "connectors/load/dialect.hpp"
#include "connectors/normalize/row_batch.hpp"
#include "protocol/error.hpp"
#include "support/sql.hpp"

namespace culvert {

/// Starts the name of every index that Culvert makes.
inline constexpr std::string_view index_prefix = "_airbyte_idx_";
inline constexpr std::string_view staging_prefix = "_airbyte_tmp_";

struct StagingTable {
  TableName name;
  std::vector<Column> columns;
  bool adoptable = false;  ///< It will be renamed into place, so it must survive a crash.
};

/// Fills staging tables, one at a time, on a thread of its own.
class BulkWriter {
 public:
  virtual ~BulkWriter() = default;

  virtual void create(const StagingTable& table) = 0;
  /// `table` lives until finish() or abort().
  virtual void start(const StagingTable& table) = 0;
  virtual void write(const RowBatch& batch) = 0;
  /// Makes the rows since start() visible to the session. It may report their errors late.
  virtual void finish() = 0;
  /// After an error in any of the above, or when the run fails. Leaves the connection usable.
  virtual void abort() noexcept = 0;
};

/// What the database itself says of a table.
struct TableFacts {
  std::vector<std::string> columns;  ///< Empty if there is no such table.
  bool indexed = false;              ///< It has Culvert's index.

  bool exists() const { return !columns.empty(); }
};

/// A foreign key that deletes or changes the rows of `follower` when those of `table` are deleted.
struct Cascade {
  std::string name;
  TableName table;
  TableName follower;
};

enum class Alteration { retype, drop };

/// A run's hold on one database. It never reconnects: a new connection could hide a server crash.
class Session {
 public:
  virtual ~Session() = default;

  virtual const Dialect& dialect() const = 0;
  /// Where all tables go if the config says so; otherwise empty.
  virtual std::string configured_schema() const { return ""; }

  /// Throws a configuration Error, with the remedy, if a load could not create its tables.
  /// If it `merges`, it needs a temporary table too.
  virtual void require_write_access(bool merges) = 0;

  /// Returns the number of rows changed.
  virtual std::int64_t execute(const std::string& sql, const SqlRow& parameters) = 0;
  virtual std::vector<SqlRow> query(const std::string& sql, const SqlRow& parameters) = 0;

  /// Use Transaction. commit() throws a commit_unknown Error if it cannot tell the outcome.
  virtual void begin() = 0;
  virtual void commit() = 0;
  virtual void rollback() noexcept = 0;

  /// Holds the tables against other runs, on any machine, until the session ends. Throws a
  /// `locked` Error that names the holder.
  virtual void lock(const std::vector<TableName>& targets, const std::string& run_id) = 0;
  /// In a transaction: makes await_commit(run_id) wait for its end, in any session.
  virtual void announce_commit(const std::string& /*run_id*/) {}
  virtual void await_commit(const std::string& /*run_id*/) {}
  /// Drops the staging tables of runs that hold no lock, as far as it can.
  virtual void remove_dead_staging() {}

  /// Everything whose name a new table would clash with.
  virtual std::vector<std::string> relation_names(const std::string& schema) = 0;
  virtual TableFacts describe(const TableName& table) = 0;
  /// The views and such that forbid the alteration, each as "view x".
  virtual std::vector<std::string> blockers(const TableName& table, const std::string& column,
                                            Alteration alteration) = 0;
  /// All that are in force for this session.
  virtual std::vector<Cascade> cascades() { return {}; }

  /// In a transaction: creates the schemas that are missing, and keeps other runs from doing the
  /// same, or creating Culvert's own tables, until its end.
  virtual void create_schemas(const std::set<std::string>& /*schemas*/) {}
  /// In a transaction: runs DDL that must wait for readers, without making them queue for long.
  virtual void alter(const std::string& sql) { execute(sql, {}); }
  /// In a transaction: takes the tables all at once, so that none is held while another is awaited.
  virtual void prepare_to_alter(const std::vector<TableName>& /*tables*/) {}
  /// In a transaction. Values keep their meaning; if the table is not empty, `to` is wider.
  virtual void retype(const TableName& table, const Column& from, const Column& to, bool empty) = 0;
  /// In the transaction of retype(), after its last call for a table that has rows. It lets
  /// readers with an older snapshot go on seeing them, if retypes_unnoticed().
  virtual void finish_retyping(const TableName& /*table*/) {}
  virtual bool retypes_unnoticed(const TableName& /*table*/) { return true; }
  /// Outside a transaction: removes what would keep DELETE and UPDATE from running on the tables.
  /// Some of them may not exist.
  virtual void allow_changes(const std::vector<TableLayout>& /*tables*/) {}
  /// Gathers statistics on some columns of a qualified table, if the planner needs them.
  virtual void analyze(const std::string& /*table*/, const std::string& /*columns*/) {}

  /// Outside a transaction. The table may have been adopted, and so be gone.
  virtual void drop_staging(const TableName& staging) = 0;
  /// Whether a staging table can become a table of the stream; if so, adopt() does that.
  virtual bool can_adopt() const { return false; }
  virtual void adopt(const TableName& /*staging*/, const TableName& /*table*/) {}

  /// How many writers can work at once. Writer 0 may use the session's own connection.
  virtual std::size_t writer_count() const { return 1; }
  virtual std::unique_ptr<BulkWriter> bulk_writer(std::size_t number) = 0;
};

/// Rolls back unless it is committed.
class Transaction {
 public:
  explicit Transaction(Session& session) : session_(session) { session_.begin(); }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() { session_.rollback(); }

  /// For work that the next attempt can repeat, so that a lost answer is only a transient Error.
  void commit();
  /// For rows and state. Throws a commit_unknown Error if it cannot tell the outcome.
  void commit_once() { session_.commit(); }

 private:
  Session& session_;
};

/// Within a transaction: undoes what follows it, unless that is kept.
class Savepoint {
 public:
  /// Does nothing unless `wanted`.
  Savepoint(Session& session, bool wanted);
  Savepoint(const Savepoint&) = delete;
  Savepoint& operator=(const Savepoint&) = delete;
  ~Savepoint();

  void keep();

 private:
  Session& session_;
  bool open_;
};

/// The error of Session::lock().
Error locked_error(const TableName& target, std::string_view holder);

/// Calls `attempt` until it returns true, for a moment: a killed run's locks outlive it briefly.
bool keep_trying(const std::function<bool()>& attempt);

bool has_rows(Session& session, const TableName& table);
/// False also if the table lacks the column.
bool has_values(Session& session, const TableName& table, const std::string& column);

/// Holds the tables of state and layout.
std::string home_schema(const Session& session);

}  // namespace culvert
