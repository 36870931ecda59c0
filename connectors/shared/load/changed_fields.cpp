#include "connectors/shared/load/changed_fields.hpp"

#include <algorithm>

namespace culvert {

std::vector<TableLayout> follow_changed_fields(Warehouse& warehouse, LoadPlan& plan) {
  const DatabaseTraits& database = warehouse.dialect().traits();
  const FieldChoice before = plan.before.settings ? plan.before.settings->choice : FieldChoice();
  const FieldChoice& now = plan.settings().choice;
  const auto successor = [&](const FieldPath& field) {
    return now.fields.contains(field) ? field : before.successor(field, now);
  };
  const auto as_table = [&](const std::string& step) { return table_name_for(step, database); };

  std::vector<TableLayout> tables;
  for (TableLayout& table : plan.before.tables) {
    const FieldPath old_path = table.path;
    if (const FieldPath path = successor(old_path);
        std::ranges::equal(path, old_path, {}, as_table, as_table)) {
      table.path = path;
    }
    std::vector<Column> kept;
    for (Column& column : table.columns) {
      FieldPath field = old_path;
      field.insert(field.end(), column.field.begin(), column.field.end());
      const FieldPath next = column.part == Part::field ? successor(field) : field;
      const bool keeps_name = !next.empty() && next.size() == old_path.size() + 1 &&
                              column_name_for(next.back(), database) == column.name;
      if (keeps_name && column.part == Part::field) column.field = {next.back()};
      // A column that a view needs stays, and holds NULLs.
      if (next == field || keeps_name || !warehouse.blockers(table.name, column, nullptr).empty()) {
        kept.push_back(column);
      } else {
        plan.doomed_columns.emplace(table.name.name, column);
      }
    }
    tables.emplace_back(table).columns = std::move(kept);
  }
  return tables;
}

}  // namespace culvert
