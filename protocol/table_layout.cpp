#include "protocol/table_layout.hpp"

#include <algorithm>

#include "protocol/enum_names.hpp"
#include "protocol/error.hpp"
#include "protocol/text.hpp"

namespace culvert {
namespace {

constexpr EnumNames<Part, 14> parts{{"field", "parent_hash", "index", "ab_id", "data", "emitted_at",
                                     "normalized_at", "hash", "meta", "unique_key",
                                     "unique_key_scd", "start_at", "end_at", "active_row"}};
constexpr EnumNames<TableRole, 5> roles{{"raw", "final", "history", "deleted", "child"}};

ValueType type_of(Part part) {
  switch (part) {
    case Part::index:
    case Part::active_row: return ValueType::integer;
    case Part::data:
    case Part::meta: return ValueType::json;
    case Part::emitted_at:
    case Part::normalized_at:
    case Part::start_at:
    case Part::end_at: return ValueType::timestamp_tz;
    default: return ValueType::text;
  }
}

bool is_known(const Json& column) {
  return parts.find(column["part"].text()) && parse_value_type(column["type"].text());
}

template <typename Item, typename Predicate>
const Item* first_where(const std::vector<Item>& items, Predicate predicate) {
  const auto found = std::ranges::find_if(items, predicate);
  return found == items.end() ? nullptr : &*found;
}

}  // namespace

std::string_view to_string(TableRole role) { return roles[role]; }

Column Column::own(Part part) {
  return {.name = fmt::format("_airbyte_{}", parts[part]), .part = part, .type = {type_of(part)}};
}

const Column* TableLayout::column(Part part) const {
  return first_where(columns, [&](const Column& column) { return column.part == part; });
}

const Column* TableLayout::column_for(const FieldPath& field) const {
  return first_where(columns, [&](const Column& column) {
    return column.part == Part::field && column.field == field;
  });
}

const Column* TableLayout::column_named(std::string_view column_name) const {
  return first_where(columns, [&](const Column& column) { return column.name == column_name; });
}

TableLayout TableLayout::from_json(const Json& json) {
  if (!roles.find(json["role"].text()) || !std::ranges::all_of(json["columns"].items(), is_known)) {
    throw Error(ErrorKind::configuration,
                "a row of _airbyte_layout was changed by hand and cannot be read. Restore it, or "
                "delete it and drop its table");
  }
  return from_description(json);
}

TableLayout TableLayout::from_description(const Json& json) {
  TableLayout table{.name = {json["schema"].text(), json["name"].text()},
                    .role = roles.find(json["role"].text()).value_or(TableRole::final),
                    .path = json["path"].texts(),
                    .parent = json["parent"].text(),
                    .exists = json["exists"].boolean(true),
                    .is_users = json["existing"].boolean(),
                    .had_rows = json["had_rows"].boolean()};
  for (const Json& column : json["columns"].items()) {
    const ValueType kind = parse_value_type(column["type"].text()).value_or(ValueType::json);
    table.columns.push_back({.name = column["name"].text(),
                             .part = parts.find(column["part"].text()).value_or(Part::field),
                             .field = column["path"].texts(),
                             .type = LogicalType::from_json(kind, column["logical"]),
                             .native = column["native"].text(),
                             .sql_type = column["sql_type"].text()});
  }
  return table;
}

Json TableLayout::to_description() const {
  Json json = to_json().set("exists", exists);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Column& column = columns[i];
    json.at("columns")
        .items()[i]
        .set("field", column.part == Part::field ? Json(join(column.field, ".")) : Json())
        .set("sql_type", column.sql_type);
  }
  return json;
}

Json TableLayout::to_json() const {
  Json json = Json::object({{"schema", name.schema},
                            {"name", name.name},
                            {"role", roles[role]},
                            {"path", path},
                            {"parent", parent.empty() ? Json() : Json(parent)},
                            {"columns", Json::array()}});
  if (is_users) json.set("existing", true).set("had_rows", had_rows);
  for (const Column& column : columns) {
    Json entry = Json::object({{"name", column.name},
                               {"part", parts[column.part]},
                               {"type", to_string(column.type.kind)}});
    if (column.part == Part::field) entry.set("path", column.field);
    if (!column.native.empty()) {
      entry.set("native", column.native);
    } else if (Json logical = column.type.to_json(); !logical.is_null()) {
      entry.set("logical", std::move(logical));
    }
    json.at("columns").push_back(std::move(entry));
  }
  return json;
}

const TableLayout* find_table(const std::vector<TableLayout>& tables, TableRole role,
                              const FieldPath& path) {
  return first_where(
      tables, [&](const TableLayout& table) { return table.role == role && table.path == path; });
}

}  // namespace culvert
