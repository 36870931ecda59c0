#include "connectors/shared/load/pruning.hpp"

namespace culvert {

void prune_staging(Warehouse& warehouse, const LoadPlan& plan, const StagedStream& staged,
                   const std::optional<Cutoff>& cutoff) {
  const TableLayout* const final = find_table(plan.after.tables, TableRole::final);
  const StagedTable& root = *staged[static_cast<std::size_t>(final - plan.after.tables.data())];
  if (root.rows == 0 || !(plan.user_table || plan.stream->options.filtered)) return;
  const Dialect& dialect = warehouse.dialect();
  const MergeSql sql(dialect, plan, dialect.staging_table(root.table.name));
  const TableRole current =
      keeps_history(plan.settings().mode) ? TableRole::history : TableRole::final;
  const bool has_current = !plan.starts_empty && find_table(plan.before.tables, current) != nullptr;

  Transaction transaction(warehouse);
  warehouse.analyze(dialect.staging_table(root.table.name), "_airbyte_unique_key, _airbyte_ab_id");
  for (const std::string& step : sql.prepare_work()) warehouse.execute(step, {});
  const std::int64_t found = plan.user_table
                                 ? warehouse.execute(sql.find_superseded(cutoff.has_value()),
                                                     cutoff ? cutoff->position : SqlRow())
                                 : warehouse.execute(sql.find_idle_deletes(has_current), {});
  if (found > 0) warehouse.analyze(sql.work_table(), "ab_id");
  for (const auto& table : staged) {
    if (found == 0 || !table || table->rows == 0) continue;
    table->rows -=
        warehouse.execute(sql.delete_found(dialect.staging_table(table->table.name)), {});
    // Were this table to become the final one, it would keep the deleted rows' disk space.
    table->table.adoptable = false;
  }
  transaction.commit();
}

}  // namespace culvert
