#include "connectors/shared/load/pruning.hpp"

namespace culvert {
namespace {

const StagedTable& staged_final(const LoadPlan& plan, const StagedStream& staged) {
  const TableLayout* const final = find_table(plan.after.tables, TableRole::final);
  return *staged[static_cast<std::size_t>(final - plan.after.tables.data())];
}

/// Drops the staged records that `find` puts into the work table. It returns their number.
void drop_records(Warehouse& warehouse, const LoadPlan& plan, const StagedStream& staged,
                  const std::function<std::int64_t(const MergeSql&)>& find) {
  const StagedTable& root = staged_final(plan, staged);
  if (root.rows == 0) return;
  const Dialect& dialect = warehouse.dialect();
  const MergeSql sql(dialect, plan, dialect.staging_table(root.table.name));

  Transaction transaction(warehouse);
  warehouse.analyze(dialect.staging_table(root.table.name), "_airbyte_unique_key, _airbyte_ab_id");
  for (const std::string& step : sql.prepare_work()) warehouse.execute(step, {});
  if (find(sql) == 0) return;
  warehouse.analyze(sql.work_table(), "ab_id");
  for (const auto& table : staged) {
    if (!table || table->rows == 0) continue;
    table->rows -=
        warehouse.execute(sql.delete_found(dialect.staging_table(table->table.name)), {});
    // Were this table to become the final one, it would keep the deleted rows' disk space.
    table->table.adoptable = false;
  }
  transaction.commit();
}

}  // namespace

void prune_staging(Warehouse& warehouse, const LoadPlan& plan, const StagedStream& staged,
                   const std::optional<Cutoff>& cutoff) {
  if (!plan.user_table && !plan.stream->options.filtered) return;
  const TableRole current =
      keeps_history(plan.settings().mode) ? TableRole::history : TableRole::final;
  const bool has_current = !plan.starts_empty && find_table(plan.before.tables, current) != nullptr;
  drop_records(warehouse, plan, staged, [&](const MergeSql& sql) {
    return plan.user_table ? warehouse.execute(sql.find_superseded(cutoff.has_value()),
                                               cutoff ? cutoff->position : SqlRow())
                           : warehouse.execute(sql.find_idle_deletes(has_current), {});
  });
}

void keep_last_of_each_key(Warehouse& warehouse, const LoadPlan& plan, const StagedStream& staged) {
  drop_records(warehouse, plan, staged, [&](const MergeSql& sql) {
    // Mostly no key repeats, and that is quicker to learn.
    const bool repeats = !warehouse.query(sql.select_repeated_key(), {}).empty();
    return repeats ? warehouse.execute(sql.find_superseded(false), {}) : 0;
  });
}

}  // namespace culvert
