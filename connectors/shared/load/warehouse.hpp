#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "connectors/shared/load/bulk_writer.hpp"
#include "connectors/shared/load/session.hpp"
#include "connectors/shared/load/system_catalog.hpp"
#include "connectors/shared/load/user_tables.hpp"
#include "protocol/error.hpp"

namespace culvert {

/// What must happen to one existing table. It only gains columns and wider types.
struct TableChange {
  struct Retype {
    Column from;
    Column to;
    bool blank = false;  ///< It holds only NULLs, so `to` need not be wider.
  };

  TableName table;
  std::vector<Column> added;
  std::vector<Retype> retyped;
  bool has_rows = false;  ///< Known only if some column is retyped.
};

/// A staging table that is to become one of a stream's tables, which does not exist yet.
struct Adoption {
  TableName staging;
  TableName table;
};

/// A run's hold on one database. The groups below are the steps of a load, in their order. A method
/// has a default only if no guarantee rests on it.
class Warehouse : public Session, public SystemCatalog {
 public:
  // Inspect.

  /// The schema for all tables, if the config names one. Otherwise empty.
  virtual std::string configured_schema() const = 0;
  /// Throws a configuration Error, with the remedy, if a load could not create its tables. A load
  /// that `merges` needs the work table too. It leaves no trace.
  virtual void require_write_access(bool merges) = 0;

  virtual UserTables& user_tables() = 0;

  // Lock.

  /// Holds the tables against other runs, on any machine, until this object is destroyed or the
  /// process dies. Throws locked_error() if another run has one.
  virtual void lock(const std::vector<TableName>& targets, const std::string& run_id) = 0;

  // Migrate. All but the last are called within run_ddl().

  /// Creates the schemas that are missing, even while other runs do the same. After it, those runs
  /// must also be able to race for a CREATE TABLE IF NOT EXISTS.
  virtual void create_schemas(const std::set<std::string>& schemas) = 0;
  /// Each value keeps its meaning, and is spelt as a load would spell it in the new type. Without
  /// transactional DDL, each table must change all at once or not at all.
  virtual void change_tables(const std::vector<TableChange>& changes) = 0;
  /// Runs DDL that has to wait for readers, without making later readers queue for long.
  virtual void alter(const std::string& sql) { execute(sql, {}); }
  /// Outside a transaction: sees to it that the rows of these existing tables can be changed, and
  /// that a rollback undoes it. Throws a configuration Error if it cannot.
  virtual void allow_changes(const std::vector<TableLayout>& tables) = 0;

  // Stage.

  /// Writer 0 may use the session's own connection. Others are asked for only as SqlTraits::writers
  /// allows, each from its own thread.
  virtual std::unique_ptr<BulkWriter> bulk_writer(std::size_t number) = 0;

  // Commit.

  /// First in the transaction of the rows: makes await_commit() wait for its outcome.
  virtual void announce_commit(const std::string& run_id) = 0;
  /// True only if it is certain that the server has not restarted since lock().
  virtual bool has_stayed_up() { return false; }
  /// Gathers statistics on some columns of a qualified table, without ending the transaction.
  virtual void analyze(const std::string& /*table*/, const std::string& /*columns*/) {}
  /// Under SqlTraits::adopts_staging: renames the tables. With transactional DDL this is part of
  /// the commit. Otherwise it follows, and must rename all of them or none.
  virtual void adopt(const std::vector<Adoption>& adoptions) = 0;

  // Resolve a lost commit, from a new Warehouse.

  /// Returns once the run's last commit, and its adoption, has either happened or never will.
  virtual void await_commit(const std::string& run_id) = 0;

  // Tidy, outside a transaction.

  /// The table may have been adopted, and so be gone.
  virtual void drop_staging(const TableName& staging) = 0;
  /// Drops the staging tables of runs that have died, and never those of a live run or another
  /// tool. The caller holds the locks and has no staging. A failure does not fail the run.
  virtual void remove_dead_staging() = 0;
};

/// The error of Warehouse::lock().
Error locked_error(const TableName& target, std::string_view holder);
/// Calls `attempt` until it returns true, for a moment: a killed run's locks outlive it briefly.
bool keep_trying(const std::function<bool()>& attempt);

/// False also if the table lacks the column.
bool has_values(Warehouse& warehouse, const TableName& table, const std::string& column);
/// The schema that holds the tables of state and layout.
std::string home_schema(const Warehouse& warehouse);

/// Runs a step that tidies up. No failure of it may fail a run, least of all one that has
/// committed, so it is only logged.
void try_to(std::string_view deed, const std::function<void()>& step);

}  // namespace culvert
