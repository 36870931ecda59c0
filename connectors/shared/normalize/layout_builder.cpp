#include "connectors/shared/normalize/layout_builder.hpp"

#include <algorithm>
#include <map>

#include "connectors/shared/normalize/column_types.hpp"
#include "protocol/text.hpp"

namespace culvert {
namespace {

/// Whether a value hashes the same in both types, as a key must for its row to be found again.
bool keeps_hash(ValueType from, ValueType to) {
  return from == to || from == ValueType::integer || from == ValueType::boolean ||
         from == ValueType::text || (from == ValueType::number && to == ValueType::json);
}

/// A source that comes to take its text for a date or a fraction respells it: "01/02/2024".
bool keeps_spelling(ValueType stored, ValueType declared) {
  return stored != ValueType::text || declared == ValueType::text ||
         declared == ValueType::integer || declared == ValueType::json;
}

bool keeps_order(ValueType from, ValueType to) {
  return from == to || (to != ValueType::text && to != ValueType::json);
}

void append_own(TableLayout& table, std::initializer_list<Part> parts) {
  for (const Part part : parts) table.columns.push_back(Column::own(part));
}

class LayoutBuilder {
 public:
  LayoutBuilder(const LayoutRequest& request, NamePool& table_names)
      : request_(request), settings_(request.settings), table_names_(table_names) {}

  std::vector<TableLayout> build() {
    const std::string& target = request_.target.name;
    if (has_raw_table(settings_.tables)) {
      TableLayout raw = start_table(TableRole::raw, "_airbyte_raw_" + target);
      append_own(raw, {Part::ab_id, Part::data, Part::emitted_at});
      add(std::move(raw));
    }
    if (settings_.tables != TableSet::raw) {
      const TableLayout root = final_table();
      add(root);
      if (keeps_history(settings_.mode)) {
        add(history_table(root));
      } else if (is_keyed(settings_.mode) && root.column_for(deleted_at_) != nullptr) {
        add(deleted_table(root));
      }
      add_children(root, request_.schema, target, target);
    }
    for (const TableLayout& table : request_.stored) {
      if (find_table(tables_, table.role, table.path) == nullptr) tables_.push_back(table);
    }
    return std::move(tables_);
  }

 private:
  TableLayout final_table() {
    TableLayout table = start_table(TableRole::final, request_.target.name);
    // History outlives a dropped final table, and both must have the same columns.
    const TableLayout* before = stored(TableRole::final);
    if (before == nullptr) before = stored(TableRole::history);

    std::vector<FieldPath> needed(settings_.key.begin(), settings_.key.end());
    if (is_keyed(settings_.mode) && !settings_.cursor.empty()) needed.push_back(settings_.cursor);
    NamePool names = column_names(before);
    const Column hash = hash_column(Part::hash, request_.target.name, before, names);
    table.columns = field_columns(request_.schema, needed, before, names);
    append_tail(table, hash);
    if (is_keyed(settings_.mode)) {
      append_own(table, {Part::unique_key});
      check_key_and_position(table, request_.empty ? nullptr : before);
    }
    return table;
  }

  void check_key_and_position(const TableLayout& table, const TableLayout* before) const {
    const auto require_compatible = [&](const FieldPath& field, const char* use, ValueType type,
                                        auto compatible) {
      const Column* old = before == nullptr ? nullptr : before->column_for(field);
      if (old == nullptr || before->column(Part::unique_key) == nullptr) return;
      if (compatible(old->type.kind, type)) return;
      throw Error(ErrorKind::configuration,
                  "its {} '{}' changed from {} to {}, so new rows cannot be matched with the "
                  "stored ones. Run `culvert reset`, or give the stream a new `table:`",
                  use, join(field, "."), to_string(old->type.kind), to_string(type));
    };
    for (const FieldPath& field : settings_.key) {
      require_compatible(field, "key", table.column_for(field)->type.kind, keeps_hash);
      const Field* declared = request_.schema.find(field);
      if (declared != nullptr && !declared->unobserved) {
        require_compatible(field, "key", declared->type, keeps_spelling);
      }
    }
    for (const FieldPath& field : settings_.position) {
      if (table.column_for(field)->type.kind == ValueType::json) {
        throw Error(ErrorKind::configuration,
                    "the cursor '{}' has no single declared type, so it cannot order a key's "
                    "versions. Choose another `cursor:`, or use `write: append`",
                    join(field, "."));
      }
      require_compatible(field, "cursor", table.column_for(field)->type.kind, keeps_order);
      const Field* declared = request_.schema.find(field);
      if (declared != nullptr && !declared->unobserved &&
          !keeps_order(declared->type, table.column_for(field)->type.kind)) {
        throw Error(ErrorKind::configuration,
                    "its cursor '{}' is now of type {}, but its column holds text, in which 9 "
                    "comes after 10. Run `culvert reset`, or give the stream a new `table:`",
                    join(field, "."), to_string(declared->type));
      }
    }
  }

  TableLayout history_table(const TableLayout& root) {
    TableLayout table = start_table(TableRole::history, request_.target.name + "_scd");
    table.columns = root.columns;
    append_own(table, {Part::unique_key_scd, Part::start_at, Part::end_at, Part::active_row});
    const Column* cursor = root.column_for(settings_.cursor);
    for (Column& column : table.columns) {
      if (cursor == nullptr || (column.part != Part::start_at && column.part != Part::end_at)) {
        continue;
      }
      column.type = cursor->type;
      column.native = cursor->native;
      // After a move to the log, only text holds both an old cursor's numbers and the log's times.
      const TableLayout* const before = request_.empty ? nullptr : stored(TableRole::history);
      const Column* const old = before != nullptr ? before->column(column.part) : nullptr;
      if (old != nullptr && widen(old->type.kind, column.type.kind) != column.type.kind) {
        column.type = {ValueType::text};
        column.native.clear();
      }
    }
    return table;
  }

  TableLayout deleted_table(const TableLayout& root) {
    TableLayout table = start_table(TableRole::deleted, "_airbyte_deleted_" + request_.target.name);
    std::ranges::copy_if(root.columns, std::back_inserter(table.columns), [&](const Column& c) {
      return settings_.key.contains(c.field) || c.field == deleted_at_ ||
             std::ranges::count(settings_.position, c.field) > 0;
    });
    append_own(table, {Part::ab_id, Part::emitted_at, Part::unique_key});
    return table;
  }

  /// `stem` names the parent in hash columns; `prefix` starts its children's table names.
  void add_children(const TableLayout& parent, const Field& object, const std::string& stem,
                    const std::string& prefix) {
    if (request_.nesting && std::ssize(parent.path) >= *request_.nesting) return;
    for (const Field& field : object.children) {
      if (field.children.empty()) continue;
      FieldPath path = parent.path;
      path.push_back(field.name);
      const std::string own_stem = table_name_for(field.name, request_.database);
      const TableLayout* before = stored(TableRole::child, path);
      TableLayout table = start_table(TableRole::child, prefix + "_" + own_stem, path);
      table.parent = parent.name.name;

      NamePool names = column_names(before);
      table.columns.push_back(hash_column(Part::parent_hash, stem + "_foreign", before, names));
      const Column hash = hash_column(Part::hash, own_stem, before, names);
      std::ranges::move(field_columns(field, {}, before, names), std::back_inserter(table.columns));
      if (field.repeated || (before != nullptr && before->column(Part::index) != nullptr)) {
        append_own(table, {Part::index});
      }
      append_tail(table, hash);
      add(table);
      add_children(table, field, own_stem, prefix + "_" + own_stem);
    }
  }

  static void append_tail(TableLayout& table, const Column& hash) {
    append_own(table, {Part::ab_id, Part::emitted_at, Part::normalized_at});
    table.columns.push_back(hash);
    append_own(table, {Part::meta});
  }

  /// The stored fields in their order, then the new ones of `object` and `needed`.
  std::vector<Column> field_columns(const Field& object, std::vector<FieldPath> needed,
                                    const TableLayout* before, NamePool& names) const {
    std::vector<Column> columns;
    std::map<FieldPath, std::size_t> places;
    if (before != nullptr) {
      for (const Column& column : before->columns) {
        if (column.part != Part::field) continue;
        places.emplace(column.field, columns.size());
        columns.push_back(column);
      }
    }
    std::vector<FieldPath> paths;
    for (const Field& field : object.children) paths.push_back({field.name});
    std::ranges::move(needed, std::back_inserter(paths));
    for (std::size_t i = 0; i < paths.size(); ++i) {
      const FieldPath& path = paths[i];
      const Field* field = i < object.children.size() ? &object.children[i] : object.find(path);
      const auto [place, is_new] = places.emplace(path, columns.size());
      if (is_new) columns.push_back({.field = path, .type = {ValueType::json}});
      if (field == nullptr || (field->unobserved && !is_new)) continue;
      Column& column = columns[place->second];
      // Other columns take their types from the key's and the cursor's.
      const bool was_guessed =
          !is_new && before != nullptr && column.type.kind == ValueType::text &&
          field->type != ValueType::text && !settings_.key.contains(path) &&
          settings_.cursor != path && request_.is_blank && request_.is_blank(*before, column);
      if (is_new || request_.empty || was_guessed) {
        assign_type(column, *field, request_.database);
      } else {
        widen_type(column, *field, request_.database);
      }
      column.container = field->container;
    }
    if (request_.database.adjust_fields) request_.database.adjust_fields(columns);
    name_new_columns(columns, names);
    return columns;
  }

  /// Of "Id" and "id", it is "id" that keeps its name.
  void name_new_columns(std::vector<Column>& columns, NamePool& names) const {
    for (const bool only_exact : {true, false}) {
      for (Column& column : columns) {
        const std::string field = join(column.field, ".");
        const std::string wanted = column_name_for(field, request_.database);
        if (column.name.empty() && (!only_exact || wanted == field)) {
          column.name = names.take(wanted, field);
        }
      }
    }
  }

  /// Reserves every name that Culvert may need, whatever the mode becomes.
  NamePool column_names(const TableLayout* before) const {
    NamePool names(request_.database);
    for (const Part part :
         {Part::index, Part::ab_id, Part::emitted_at, Part::normalized_at, Part::meta,
          Part::unique_key, Part::unique_key_scd, Part::start_at, Part::end_at, Part::active_row}) {
      names.reserve(Column::own(part).name);
    }
    for (const std::string& name : request_.database.reserved_columns) names.reserve(name);
    for (const std::string& name : request_.taken_columns) names.reserve(name);
    if (before != nullptr) {
      for (const Column& column : before->columns) names.reserve(column.name);
    }
    return names;
  }

  static Column hash_column(Part part, const std::string& stem, const TableLayout* before,
                            NamePool& names) {
    if (before != nullptr && before->column(part) != nullptr) return *before->column(part);
    const std::string name = "_airbyte_" + stem + "_hash_id";
    return {.name = names.take(name, name), .part = part};
  }

  TableLayout start_table(TableRole role, const std::string& wanted, const FieldPath& path = {}) {
    TableLayout table{.name = request_.target, .role = role, .path = path, .in_use = true};
    if (const TableLayout* before = stored(role, path)) {
      table.name = before->name;
    } else if (role == TableRole::final) {
      table.name.name = shortened(wanted, request_.database.max_name_bytes);
    } else {
      table.name.name = table_names_.take(wanted, wanted + Json(path).dump());
    }
    return table;
  }

  void add(TableLayout table) {
    if (table.columns.size() > request_.database.max_columns) {
      throw Error(ErrorKind::configuration,
                  "table '{}' would have {} columns, and {} allows {}. Choose fewer with "
                  "`columns:` or `exclude:`, which take globs, or set `tables: raw`",
                  table.name.label(), table.columns.size(), request_.database.name,
                  request_.database.max_columns);
    }
    if (tables_.size() == max_tables_per_stream) {
      throw Error(ErrorKind::configuration,
                  "its nested fields need more than the limit of {} tables. Set `nesting:`",
                  max_tables_per_stream);
    }
    tables_.push_back(std::move(table));
  }

  const TableLayout* stored(TableRole role, const FieldPath& path = {}) const {
    return find_table(request_.stored, role, path);
  }

  const LayoutRequest& request_;
  const LoadSettings& settings_;
  NamePool& table_names_;
  const FieldPath deleted_at_{std::string(cdc_deleted_at)};
  std::vector<TableLayout> tables_;
};

}  // namespace

std::vector<TableLayout> build_layout(const LayoutRequest& request, NamePool& table_names) {
  return LayoutBuilder(request, table_names).build();
}

}  // namespace culvert
