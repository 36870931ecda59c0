#include "connectors/load/migrator.hpp"

#include <algorithm>

namespace culvert {
namespace {

bool is_missing(const Column& column, const TableFacts& facts) {
  return std::ranges::count(facts.columns, column.name) == 0;
}

bool differs(const TableLayout* before, const TableLayout& after, const TableFacts& facts) {
  return before == nullptr || std::ranges::any_of(after.columns, [&](const Column& column) {
           const Column* old = before->column_named(column.name);
           return old == nullptr || !old->same_type(column) || is_missing(column, facts);
         });
}

}  // namespace

void Migrator::migrate(const StreamPlan& plan, const StagedStream& staged) {
  // The stored rows keep their settings, and their excluded columns, until the commit.
  StreamLayout migrated = plan.after;
  migrated.settings = plan.before.settings;
  migrated.tables.clear();
  std::vector<std::pair<const TableLayout*, TableFacts>> work;
  for (std::size_t i = 0; i < staged.size(); ++i) {
    if (is_adopted(staged[i])) continue;
    const TableLayout& table = plan.after.tables[i];
    TableLayout& recorded = migrated.tables.emplace_back(table);
    const auto [first, last] = plan.doomed_columns.equal_range(table.name.name);
    for (auto doomed = first; doomed != last; ++doomed) recorded.columns.push_back(doomed->second);

    TableFacts facts = session_.describe(table.name);
    const TableLayout* before = find_table(plan.before.tables, table.role, table.path);
    if (table.in_use && differs(before, table, facts)) work.emplace_back(&table, std::move(facts));
  }
  if (work.empty() && !plan.restarts) return;

  const Dialect& dialect = session_.dialect();
  Transaction transaction(session_);
  std::vector<TableName> altered;
  for (const auto& [table, facts] : work) {
    if (facts.exists()) altered.push_back(table->name);
  }
  session_.prepare_to_alter(altered);
  if (plan.restarts) clear_for_restart(plan);
  for (const auto& [table, facts] : work) {
    if (const TableLayout* before = find_table(plan.before.tables, table->role, table->path)) {
      alter_table(*before, *table, facts);
    } else {
      session_.execute(fmt::format("CREATE TABLE {} ({})", dialect.table(table->name),
                                   dialect.column_definitions(table->columns)),
                       {});
    }
  }
  ledger_.write_layout(migrated);
  transaction.commit();
  session_.allow_changes(plan.after.tables);
}

/// Once the final table exists again, nothing shows that it was dropped; so what depended on its
/// rows goes in the same transaction.
void Migrator::clear_for_restart(const StreamPlan& plan) {
  ledger_.forget_state(plan.after.target, {});
  if (plan.restarts_all) ledger_.forget_shared_state();
  for (const TableLayout& table : plan.before.tables) {
    const bool is_record =
        table.role == TableRole::history || (table.role == TableRole::raw && plan.before.settings);
    if (!is_record) session_.execute("DELETE FROM " + session_.dialect().table(table.name), {});
  }
}

void Migrator::alter_table(const TableLayout& before, const TableLayout& after,
                           const TableFacts& facts) {
  const Dialect& dialect = session_.dialect();
  const std::string table = dialect.table(after.name);
  bool retyped = false;
  for (const Column& column : after.columns) {
    const Column* old = before.column_named(column.name);
    if (is_missing(column, facts)) {
      session_.alter(
          fmt::format("ALTER TABLE {} ADD COLUMN {}", table, dialect.column_definitions({column})));
    } else if (old != nullptr && !old->same_type(column)) {
      const bool empty = !has_rows(session_, after.name);
      session_.retype(after.name, *old, column,
                      empty || !has_values(session_, after.name, column.name));
      retyped = retyped || (!empty && dialect.column_type(*old) != dialect.column_type(column));
    }
  }
  if (retyped) session_.finish_retyping(after.name);
}

}  // namespace culvert
