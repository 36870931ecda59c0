#pragma once

#include <optional>
#include <string>

#include "connectors/shared/load/merge_sql.hpp"
#include "connectors/shared/load/stager.hpp"

namespace culvert {

/// A source's word that every key before a position is gone.
struct Cutoff {
  SqlRow position;
  SqlValue cursor;                  ///< Where the closed versions end.
  bool follows_all_stored = false;  ///< It starts a new read, so no stored row may be later.
};

/// Throws a transient Error if the table has lost rows.
void require_all_staged(Warehouse& warehouse, const StagedTable& staged);

/// Moves one stream's staged rows into its tables, inside the caller's transaction. It runs no DDL,
/// and leaves the staging tables that are adopted to the caller.
class Finalizer {
 public:
  /// The tables have been migrated. `run_time` ends the versions of keys that have vanished.
  Finalizer(Warehouse& warehouse, const LoadPlan& plan, const StagedStream& staged,
            std::string run_time);

  /// Unless it `merges`, every staged row goes into its table. Returns the counts of rows in the
  /// final table.
  StreamResult finalize(bool merges, const std::optional<Cutoff>& cutoff);

 private:
  void clear_tables();
  void move_all_rows(std::size_t table);
  void start_history(std::size_t table);

  void merge(const std::optional<Cutoff>& cutoff);
  /// Fills the work table, and returns whether it has any rows.
  bool find(const MergeSql& sql, const std::string& statement, const SqlRow& parameters = {});
  void replace_current_rows(const MergeSql& sql);
  void close_keys(const MergeSql& sql, const SqlValue& end);
  /// Qualified; empty if there are no rows for the table.
  std::string staging_of(std::size_t table) const;

  Warehouse& warehouse_;
  const Dialect& dialect_;
  const LoadPlan& plan_;
  const std::vector<TableLayout>& tables_;
  const StagedStream& staged_;
  std::string run_time_;
  std::size_t root_ = 0;  ///< The final table, or the raw one where there is none.
  StreamResult result_;
};

}  // namespace culvert
