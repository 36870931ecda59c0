#include "connectors/shared/load/mismatches.hpp"

#include "protocol/text.hpp"

namespace culvert {
namespace {

void warn_of_kept_type(const Column& column, const Field& field, LoadPlan& plan) {
  if (!field.firm || field.type == column.type.kind) return;
  plan.warn(WarningCode::type_kept,
            fmt::format(
                "column '{0}' is read as {1}, but stays {2}, because a stored column's type never "
                "narrows. To change it, run {3} and load the rows again. To keep it, give the "
                "source `types: {{{4}: {2}}}`",
                column.name, to_string(field.type), to_string(column.type.kind),
                command_for("reset", plan.id()), Json(field.name).dump()));
}

}  // namespace

void warn_of_mismatches(const Field& schema, LoadPlan& plan) {
  for (const TableLayout& table : plan.after.tables) {
    const TableLayout* const before = find_table(plan.before.tables, table.role, table.path);
    const Field* const object = table.path.empty() ? &schema : schema.find(table.path);
    const bool has_fields = table.role == TableRole::final || table.role == TableRole::child;
    if (!has_fields || !table.in_use || before == nullptr || object == nullptr) continue;

    std::map<std::string, const Column*> unfed;
    for (const Column& column : table.columns) {
      if (column.field.size() != 1) continue;
      const Field* const field = object->child(column.field[0]);
      const std::string folded = fold_case(column.field[0]);
      if (field == nullptr) {
        unfed[folded] = &column;
      } else if (before->column_named(column.name) != nullptr) {
        warn_of_kept_type(column, *field, plan);
      } else if (unfed.contains(folded)) {
        plan.warn(WarningCode::split_column,
                  fmt::format(
                      "its field '{}' is now spelt '{}', and gets the new column '{}' of '{}'. To "
                      "have one column, spell it as before, or drop the stream's tables",
                      unfed[folded]->field[0], field->name, column.name, table.name.label()));
      }
    }
  }
}

}  // namespace culvert
