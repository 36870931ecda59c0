#pragma once

#include "connectors/load/stager.hpp"

namespace culvert {

/// Brings a stream's tables to the planned layout, in a transaction of its own: DDL locks readers
/// out, and some databases commit it at once. It only adds and widens, so it can be repeated, and
/// a run that fails afterwards has lost nothing.
class Migrator {
 public:
  Migrator(Session& session, Ledger& ledger) : session_(session), ledger_(ledger) {}

  /// Leaves out the tables that their staging will become.
  void migrate(const StreamPlan& plan, const StagedStream& staged);

 private:
  void clear_for_restart(const StreamPlan& plan);
  void alter_table(const TableLayout& before, const TableLayout& after, const TableFacts& facts);

  Session& session_;
  Ledger& ledger_;
};

/// Whether `staged` is renamed into place.
inline bool is_adopted(const std::unique_ptr<StagedTable>& staged) {
  return staged && staged->table.adoptable && staged->rows > 0;
}

}  // namespace culvert
