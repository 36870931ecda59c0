#include "connectors/shared/load/user_objects.hpp"

#include <algorithm>
#include <optional>

#include "protocol/text.hpp"

namespace culvert {

void check_alteration(Warehouse& warehouse, const TableLayout& before, const TableLayout& after,
                      LoadPlan& plan) {
  const Dialect& dialect = warehouse.dialect();
  std::optional<TableFacts> facts;
  for (const Column& column : after.columns) {
    const Column* old = before.column_named(column.name);
    if (old == nullptr) {
      if (!facts) facts = warehouse.describe(after.name);
      if (!facts->has(column.name)) continue;
      throw Error(ErrorKind::configuration,
                  "'{}' needs a column '{}', and has one that Culvert did not create. Rename that "
                  "one, or exclude the field",
                  after.name.label(), column.name);
    }
    if (old->same_type(column)) continue;
    const bool was_bytes = old->type.form == LogicalType::Form::bytes;
    if ((old->type.kind != ValueType::text || was_bytes) && column.type.kind == ValueType::text &&
        after.role == TableRole::final) {
      plan.warn(
          WarningCode::widened_to_text,
          fmt::format("column '{}' changes from {} to text, which holds both its old and its new "
                      "values. After {} it takes the source's type",
                      column.name, was_bytes ? "bytes" : to_string(old->type.kind),
                      command_for("reset", plan.id())));
    }
    if (old->type.kind != ValueType::json && column.type.kind == ValueType::json &&
        old->type.kind >= ValueType::text && after.role != TableRole::history &&
        has_values(warehouse, after.name, column.name)) {
      plan.warn(WarningCode::widened_to_json,
                fmt::format(
                    "column '{}' of '{}' changes from {} to JSON, to hold values of several types. "
                    "Its stored values become JSON strings, in quotes, so change the queries that "
                    "compare them",
                    column.name, after.name.label(), to_string(old->type.kind)));
    }
    if (dialect.column_type(*old) == dialect.column_type(column)) continue;
    if (warehouse.retyping_disturbs_readers(after.name)) {
      plan.warn(WarningCode::readers_disturbed,
                fmt::format("a column of '{}' changes its type, and the table has triggers or "
                            "foreign keys. A REPEATABLE READ transaction that is open meanwhile "
                            "sees it empty, and should be run again",
                            after.name.label()));
    }
    const auto blockers = warehouse.blockers(after.name, *old, &column);
    if (blockers.empty()) continue;
    throw Error(ErrorKind::configuration,
                "column '{}' of '{}' must change from {} to {}, but it is used by {}. Drop that, "
                "sync, and create it again",
                column.name, after.name.label(), dialect.column_type(*old),
                dialect.column_type(column), join(blockers, ", "));
  }
}

void require_no_cascade(Warehouse& warehouse, const std::vector<LoadPlan>& plans,
                        RunAction action) {
  if (action == RunAction::set_state || action == RunAction::compare) return;
  const auto replaces = [&](const LoadPlan& plan) {
    return action == RunAction::reset || plan.replaces();
  };
  const auto empties_users = [&](const LoadPlan& plan, const TableName& table) {
    return plan.user_table && plan.user_table->table.name == table && replaces(plan);
  };
  const auto sets_off = [&](const LoadPlan& plan, const Cascade& cascade) {
    // In a user's table, a cascade from a key that is really deleted is what the user has asked
    // for.
    if (plan.user_table) {
      return empties_users(plan, cascade.table) && !warehouse.user_tables().can_suspend_keys() &&
             std::ranges::none_of(plans, [&](const LoadPlan& other) {
               return empties_users(other, cascade.follower);
             });
    }
    const auto has = [&](const TableName& table) {
      return std::ranges::count(plan.before.tables, table, &TableLayout::name) > 0;
    };
    return has(cascade.table) && !has(cascade.follower) &&
           (replaces(plan) || action == RunAction::repair || is_keyed(plan.settings().mode));
  };
  for (const Cascade& cascade : warehouse.cascades()) {
    for (const LoadPlan& plan : plans) {
      if (!sets_off(plan, cascade)) continue;
      throw Error(
          ErrorKind::configuration,
          "stream '{}': rows of '{}' are replaced by deleting them, and the foreign key '{}' would "
          "then change '{}'. Drop it, or where the database allows that, make it ON DELETE NO "
          "ACTION DEFERRABLE INITIALLY DEFERRED",
          plan.id().label(), cascade.table.label(), cascade.name, cascade.follower.label());
    }
  }
}

}  // namespace culvert
