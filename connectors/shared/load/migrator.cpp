#include "connectors/shared/load/migrator.hpp"

#include <algorithm>

#include "connectors/shared/load/key_index.hpp"
#include "connectors/shared/normalize/names.hpp"

namespace culvert {
namespace {

/// What one migration does.
struct Migration {
  StreamLayout layout;  ///< As it is recorded until the commit.
  std::vector<const TableLayout*> new_tables;
  std::vector<TableChange> changes;
  std::map<std::string, PendingChange> pending;
};

TableChange change_between(Warehouse& warehouse, const TableLayout& before,
                           const TableLayout& after, const TableFacts& facts) {
  TableChange change{after.name};
  for (const Column& column : after.columns) {
    const Column* old = before.column_named(column.name);
    if (!facts.has(column.name)) {
      change.added.push_back(column);
    } else if (old != nullptr && !old->same_type(column)) {
      change.retyped.push_back({*old, column, !has_values(warehouse, after.name, column.name)});
    }
  }
  change.has_rows = !change.retyped.empty() && has_rows(warehouse, after.name);
  return change;
}

Json old_types(const Dialect& dialect, const TableChange& change, TableFacts facts) {
  Json types = Json::object();
  for (const auto& [from, to, blank] : change.retyped) {
    if (dialect.column_type(from) != dialect.column_type(to))
      types.set(from.name, facts.types[from.name]);
  }
  return types;
}

Migration plan_migration(Warehouse& warehouse, const LoadPlan& plan, const StagedStream& staged) {
  // The stored rows keep their settings, and their excluded columns, until the commit.
  Migration migration{plan.after};
  migration.layout.settings = plan.before.settings;
  migration.layout.tables.clear();

  for (std::size_t i = 0; i < staged.size(); ++i) {
    if (is_adopted(staged[i])) continue;
    const TableLayout& table = plan.after.tables[i];
    TableLayout& recorded = migration.layout.tables.emplace_back(table);
    const auto [first, last] = plan.doomed_columns.equal_range(table.name.name);
    for (auto doomed = first; doomed != last; ++doomed) recorded.columns.push_back(doomed->second);
    if (!table.in_use) continue;

    const TableLayout* before = find_table(plan.before.tables, table.role, table.path);
    if (before == nullptr) {
      migration.new_tables.push_back(&table);
      migration.pending[table.name.name] = {};
      continue;
    }
    const TableFacts facts = warehouse.describe(table.name);
    TableChange change = change_between(warehouse, *before, table, facts);
    if (change.added.empty() && change.retyped.empty()) continue;
    migration.pending[table.name.name] = {*before, old_types(warehouse.dialect(), change, facts)};
    migration.changes.push_back(std::move(change));
  }
  return migration;
}

/// Once the final table exists again, nothing shows that it was dropped. So what depended on its
/// rows must be gone by then.
void clear_for_restart(Warehouse& warehouse, Ledger& ledger, const LoadPlan& plan) {
  ledger.forget_state(plan.after.target, {});
  if (plan.restarts_all) ledger.forget_shared_state();
  for (const TableLayout& table : plan.before.tables) {
    const bool is_record =
        table.role == TableRole::history || (table.role == TableRole::raw && plan.before.settings);
    if (!is_record) warehouse.execute("DELETE FROM " + warehouse.dialect().table(table.name), {});
  }
}

void apply(Warehouse& warehouse, Ledger& ledger, const LoadPlan& plan, const Migration& migration) {
  const Dialect& dialect = warehouse.dialect();
  const auto change_schema = [&] {
    warehouse.change_tables(migration.changes);
    for (const TableLayout* table : migration.new_tables) {
      warehouse.execute(dialect.create_table(dialect.table(table->name), table->columns), {});
    }
  };

  if (dialect.sql_traits().transactional_ddl) {
    Transaction transaction(warehouse);
    change_schema();
    if (plan.restarts) clear_for_restart(warehouse, ledger, plan);
    ledger.write_layout(migration.layout);
    return transaction.commit();
  }

  // The layout goes first, with a note by which the next run can tell how far this one got.
  Transaction announcement(warehouse);
  if (plan.restarts) clear_for_restart(warehouse, ledger, plan);
  ledger.write_layout(migration.layout, migration.pending);
  announcement.commit();
  change_schema();
  Transaction confirmation(warehouse);
  ledger.write_layout(migration.layout);
  confirmation.commit();
}

/// Once the stream has records.
void create_missing_indexes(Warehouse& warehouse, const LoadPlan& plan,
                            const StagedStream& staged) {
  if (std::ranges::none_of(staged, [](const auto& table) { return table && table->rows > 0; })) {
    return;
  }
  const Dialect& dialect = warehouse.dialect();
  for (const TableLayout& table : plan.after.tables) {
    if (!needs_key_index(dialect, plan, table) || warehouse.describe(table.name).indexed) continue;
    run_ddl(warehouse, [&] {
      warehouse.alter(key_index_sql(dialect, table, table.name));
      warehouse.analyze(dialect.table(table.name),
                        dialect.column_list(key_index_columns(dialect, table)));
    });
  }
}

}  // namespace

void migrate(Warehouse& warehouse, Ledger& ledger, const LoadPlan& plan,
             const StagedStream& staged) {
  const Migration migration = plan_migration(warehouse, plan, staged);
  if (!migration.pending.empty() || plan.restarts) {
    apply(warehouse, ledger, plan, migration);
    warehouse.allow_changes(migration.layout.tables);
  }
  // A first load is indexed afterwards, because building an index is much cheaper than growing one.
  if (!plan.starts_empty) create_missing_indexes(warehouse, plan, staged);
}

void drop_empty_column(Warehouse& warehouse, const TableName& table, const std::string& column) {
  const Dialect& dialect = warehouse.dialect();
  try_to(fmt::format("drop the empty column '{}' of '{}'", column, table.label()), [&] {
    if (!warehouse.describe(table).has(column)) return;
    run_ddl(warehouse, [&] {
      warehouse.alter(fmt::format("ALTER TABLE {} DROP COLUMN {}", dialect.table(table),
                                  dialect.quote(column)));
    });
  });
}

void tidy(Warehouse& warehouse, const LoadPlan& plan, const StagedStream& staged) {
  for (const auto& [table, column] : plan.doomed_columns)
    drop_empty_column(warehouse, {plan.after.target.schema, table}, column.name);

  std::vector<TableLayout> adopted;
  for (std::size_t i = 0; i < staged.size(); ++i) {
    if (is_adopted(staged[i])) adopted.push_back(plan.after.tables[i]);
  }
  if (!adopted.empty()) {
    try_to("prepare the new tables for changes", [&] { warehouse.allow_changes(adopted); });
  }
  if (!plan.starts_empty) return;
  try_to(fmt::format("index '{}', which the next run will", plan.after.target.label()),
         [&] { create_missing_indexes(warehouse, plan, staged); });
}

}  // namespace culvert
