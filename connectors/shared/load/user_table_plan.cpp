#include "connectors/shared/load/user_table_plan.hpp"

#include <algorithm>
#include <regex>

#include "connectors/shared/normalize/layout_builder.hpp"
#include "protocol/decimal.hpp"

namespace culvert {
namespace {

using Form = LogicalType::Form;

/// What the databases agree on. Empty for any other type, whose values are left to the database.
std::optional<LogicalType> logical_type_of(const std::string& sql_type) {
  static const std::vector<std::pair<std::regex, LogicalType>> known{
      {std::regex("bool(ean)?"), {ValueType::boolean}},
      {std::regex("(u?bigint.*unsigned|ubigint|u?hugeint).*"), LogicalType::decimal(38, 0)},
      {std::regex(R"(u?(tiny|small|medium|big)?int(eger|\d)?(\(\d+\))?( unsigned)?( zerofill)?)"),
       {ValueType::integer}},
      {std::regex(
           R"((?:numeric|decimal)(?: ?\((\d+)(?:, ?(\d+))?\))?(?: unsigned)?(?: zerofill)?)"),
       {ValueType::number}},
      {std::regex(R"((?:float|double)\((\d+),(\d+)\).*)"), {ValueType::number}},
      {std::regex("money"), LogicalType::decimal(19, 2)},
      // A number would stand for the label in that place.
      {std::regex(R"((?:enum|set)\(.*)"), {ValueType::text}},
      {std::regex("name"), {.length = 63}},
      {std::regex(R"("char")"), {.length = 1}},
      {std::regex(R"(time(\(\d\))?( without time zone)?)"), {ValueType::time}},
      {std::regex("real|float|double( precision)?"), {ValueType::number, Form::floating}},
      {std::regex(
           R"((?:n?(?:var)?char|character(?: varying)?|(?:tiny|medium|long)?text|clob)(?: ?\((\d+)\))?)"),
       {ValueType::text}},
      {std::regex("date"), {ValueType::date}},
      {std::regex(R"(timestamptz|timestamp(\(\d\))? with time zone)"), {ValueType::timestamp_tz}},
      {std::regex(R"((datetime|timestamp(_m?s)?)(\(\d\))?( without time zone)?)"),
       {ValueType::timestamp}},
  };
  const std::string name = ascii_lower(abbreviated(sql_type));
  for (const auto& [pattern, plain] : known) {
    std::smatch sizes;
    if (!std::regex_match(name, sizes, pattern)) continue;
    const auto size = [&](int group) {
      return static_cast<int>(parse_integer(sizes.str(group)).value_or(0));
    };
    if (plain == LogicalType{ValueType::text})
      return LogicalType{.kind = plain.kind, .length = size(1)};
    return plain == LogicalType{ValueType::number} ? LogicalType::decimal(size(1), size(2)) : plain;
  }
  return std::nullopt;
}

void take_type(Field& field, const UserColumn& column, const DatabaseTraits& database) {
  field.children.clear();
  field.unobserved = false;
  if (field.native[database.system] == column.sql_type) return;
  std::optional<LogicalType> type = logical_type_of(column.sql_type);
  if (!type) {
    // A JSON array is staged as one of texts, which the database can cast.
    if (column.sql_type.ends_with("[]") && field.type == ValueType::json &&
        !database.system.empty()) {
      field.native = Json::object({{database.system, "text[]"}});
    }
    return;
  }
  // Where a database has no booleans or no zones, such values go as into Culvert's own tables.
  const bool is_flag = field.type == ValueType::boolean && type->kind == ValueType::integer;
  const bool is_instant =
      field.type == ValueType::timestamp_tz && type->kind == ValueType::timestamp;
  if (is_flag || is_instant) return;
  field.type = type->kind;
  field.logical = type->to_json();
  field.native = {};
}

const UserColumn* column_for(const UserTable& table, const std::string& field) {
  const auto exact = std::ranges::find(table.columns, field, &UserColumn::name);
  const auto is_alike = [&](const UserColumn& column) {
    return fold_case(column.name) == fold_case(field);
  };
  const auto found =
      exact != table.columns.end() ? exact : std::ranges::find_if(table.columns, is_alike);
  return found == table.columns.end() ? nullptr : &*found;
}

}  // namespace

UserTable find_user_table(Warehouse& warehouse, const ConfiguredStream& stream,
                          const TableName& target) {
  const StreamOptions& options = stream.options;
  const std::string& name = options.table.empty() ? stream.id().name : options.table;
  std::string schema = options.schema.empty() ? stream.id().space : options.schema;
  if (target.schema.empty() || schema.empty() ||
      (options.schema.empty() && !warehouse.configured_schema().empty())) {
    schema = target.schema;
  }
  for (const TableName& candidate :
       {TableName{schema, name}, {schema, target.name}, {target.schema, name}, target}) {
    if (std::optional<UserTable> table = warehouse.user_tables().find(candidate))
      return std::move(*table);
  }
  throw Error(
      ErrorKind::configuration,
      "`tables: existing` needs the table '{}', and there is none. Create it, or name another "
      "with `table:` and `schema:`",
      TableName{schema, name}.label());
}

UserTablePlan plan_user_table(const Dialect& dialect, UserTable table, Field fields,
                              const LoadSettings& settings, TableLayout& staging) {
  const DatabaseTraits& database = dialect.traits();
  for (Field& field : fields.children) {
    const UserColumn* const column = column_for(table, field.name);
    if (column != nullptr && !column->generated) take_type(field, *column, database);
  }
  NamePool names(database);
  const std::vector<TableLayout> none;
  const TableName target{table.name.schema, table_name_for(table.name.name, database)};
  staging = build_layout({database, target, fields, settings, 0, none, true}, names).at(0);
  staging.name = table.name;
  staging.is_users = true;

  UserTablePlan plan{std::move(table)};
  std::vector<std::string> homeless;
  std::map<std::string, std::string> fed_by;
  for (const Column& staged : staging.columns) {
    if (staged.part != Part::field) continue;
    const std::string field = join(staged.field, ".");
    const UserColumn* const column = column_for(plan.table, field);
    const bool in_key = settings.key.contains(staged.field);
    const bool only_orders = is_keyed(settings.mode) && !in_key &&
                             (field.starts_with(cdc_prefix) || staged.field.size() > 1);
    if (column == nullptr && !only_orders) homeless.push_back(field);
    if (column == nullptr || (column->generated && !in_key)) continue;
    if (const auto [other, is_new] = fed_by.emplace(column->name, field); !is_new) {
      throw Error(ErrorKind::configuration,
                  "its fields '{}' and '{}' would both fill the column '{}'. Rename or exclude one",
                  other->second, field, column->name);
    }
    const bool casts = !column->cast.empty() &&
                       ascii_lower(dialect.column_type(staged)) != ascii_lower(column->sql_type);
    const std::optional<LogicalType> known = logical_type_of(column->sql_type);
    const bool may_alter = !column->kept.empty() && staged.native != column->sql_type &&
                           (!known || known->kind > ValueType::text);
    plan.feeds.push_back({staged, *column, in_key, casts, may_alter});
  }
  if (!homeless.empty() || plan.feeds.empty()) {
    throw Error(ErrorKind::configuration,
                "'{}' has no column for {}. Add it to the table, or use `rename:` or `exclude:`",
                plan.table.name.label(),
                homeless.empty() ? "any field" : "the field " + some_of(homeless));
  }
  return plan;
}

}  // namespace culvert
