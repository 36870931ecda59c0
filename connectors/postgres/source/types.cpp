#include "connectors/postgres/source/types.hpp"

#include <algorithm>
#include <array>

#include "connectors/shared/extract/table.hpp"
#include "protocol/decimal.hpp"

namespace culvert::postgres_source {
namespace {

using Kind = Encoding::Kind;

struct KnownType {
  std::string_view name;
  Kind kind;
  ValueType value_type;
  bool usable_as_cursor;
};

/// Every other type is text, and no cursor.
constexpr std::array<KnownType, 21> known_types{{
    {"bool", Kind::boolean, ValueType::boolean, false},
    {"int2", Kind::number, ValueType::integer, true},
    {"int4", Kind::number, ValueType::integer, true},
    {"int8", Kind::number, ValueType::integer, true},
    {"oid", Kind::number, ValueType::integer, false},
    {"float4", Kind::number, ValueType::number, true},
    {"float8", Kind::number, ValueType::number, true},
    {"numeric", Kind::number, ValueType::number, true},
    {"money", Kind::money, ValueType::number, false},
    {"text", Kind::text, ValueType::text, true},
    {"varchar", Kind::text, ValueType::text, true},
    {"bpchar", Kind::text, ValueType::text, true},
    {"uuid", Kind::text, ValueType::text, true},
    {"date", Kind::text, ValueType::date, true},
    {"time", Kind::text, ValueType::time, false},
    {"timetz", Kind::time_tz, ValueType::time_tz, false},
    {"timestamp", Kind::timestamp, ValueType::timestamp, true},
    {"timestamptz", Kind::timestamp_tz, ValueType::timestamp_tz, true},
    {"bytea", Kind::bytea, ValueType::text, false},
    {"json", Kind::json, ValueType::json, false},
    {"jsonb", Kind::json, ValueType::json, false},
}};

/// Values of the other built-in types name objects and roles, or have no input function.
bool is_portable(std::string_view name) {
  const bool internal = name.starts_with("pg_") && name != "pg_lsn" && name != "pg_snapshot";
  return !internal && !name.starts_with("reg") && name != "aclitem" && name != "gtsvector";
}

Type scalar_type(const std::string& name, const std::string& spelled) {
  Type type{.built_in = true, .native = is_portable(name) ? spelled : ""};
  const auto* known = std::ranges::find(known_types, name, &KnownType::name);
  if (known == known_types.end()) return type;
  type.encoding.kind = known->kind;
  type.value_type = known->value_type;
  type.usable_as_cursor = known->usable_as_cursor;
  return type;
}

/// `name` is a built-in type as format_type() spells it, such as "numeric(10,2)".
LogicalType logical_type(ValueType kind, const std::string& name) {
  using Form = LogicalType::Form;
  if (name == "smallint" || name == "integer")
    return {.kind = kind, .bits = name == "integer" ? 32 : 16};
  if (name == "real" || name == "double precision") return {kind, Form::floating};
  if (name == "money") return LogicalType::decimal(19, 2);
  if (name == "uuid") return {kind, Form::uuid};
  if (name == "json" || name == "jsonb") return {kind, Form::document};

  const std::size_t open = name.find('(');
  if (open == std::string::npos || !name.ends_with(')')) return {kind};
  const std::vector<std::string> sizes = split(name.substr(open + 1, name.size() - open - 2), ',');
  const int size = static_cast<int>(to_integer(sizes[0]));
  if (name.starts_with("character")) return {.kind = kind, .length = size};
  if (kind != ValueType::number) return {kind};
  // From version 15 the scale can be negative, or greater than the precision.
  const int scale = static_cast<int>(to_integer(sizes.back()));
  return LogicalType::decimal(std::max({size, size - scale, scale}), std::max(scale, 0));
}

Type array_of(const Type& element, char delimiter) {
  Type array{.encoding = element.encoding,
             .value_type = ValueType::json,
             .spelling = element.spelling,
             .facts = element.facts};
  array.encoding.array_delimiter = delimiter;
  if (element.encoding.array_delimiter != '\0') {
    array.encoding.kind = Kind::text;  // The element is a domain over an array.
    return array;
  }
  array.built_in = element.built_in;
  if (!element.native.empty()) array.native = element.native + "[]";
  return array;
}

}  // namespace

std::int64_t to_integer(const SqlValue& text) {
  return parse_integer(text.value_or("")).value_or(0);
}

bool has_plain_text(std::string_view sql_type) {
  constexpr std::array plain{"smallint",  "integer", "bigint", "numeric",  "text",
                             "character", "uuid",    "time",   "timestamp"};
  const std::string_view word = sql_type.substr(0, sql_type.find_first_of(" ("));
  const bool padded = word == "character" && !sql_type.starts_with("character varying");
  return std::ranges::count(plain, word) > 0 && !padded && sql_type.find("[]") == sql_type.npos;
}

Json Type::schema(const std::string& declared) const {
  Json schema = encoding.kind == Kind::bytea ? extract::binary_schema() : schema_of(value_type);
  if (encoding.array_delimiter != '\0') {
    schema = Json::object({{"type", Json::array({"null", "array", "string"})}});
  }
  if (native.empty()) return schema;
  const std::string& name = built_in ? declared : native;
  set_native_type(schema, "postgres", name);
  // A length counts the characters of the database's own encoding.
  if (encoding.charset == nullptr || value_type != ValueType::text) {
    set_logical_type(schema, logical_type(value_type, name));
  }
  return schema;
}

const Type& TypeCatalog::find(Oid oid) {
  if (const auto found = types_.find(oid); found != types_.end()) return found->second;
  return types_.emplace(oid, load(oid)).first->second;
}

Type TypeCatalog::load(Oid oid) {
  const std::vector<SqlRow> rows = connection_.query(R"(
      SELECT t.typname, format_type(t.oid, -1),
             t.typnamespace = 'pg_catalog'::regnamespace AND t.typtype IN ('b', 'r', 'm'),
             t.typbasetype, format_type(t.typbasetype, t.typtypmod), e.oid, e.typdelim,
             t.typtype, t.typrelid
      FROM pg_type t LEFT JOIN pg_type e ON e.oid = t.typelem AND e.typarray = t.oid
      WHERE t.oid = $1)",
                                                     {std::to_string(oid)});
  if (rows.empty()) return {};
  const SqlRow& row = rows[0];
  if (const Oid base = to_oid(row[3]); base != 0) {
    Type domain = find(base);
    if (domain.built_in && !domain.native.empty()) domain.native = *row[4];
    domain.built_in = false;
    return domain;
  }
  if (row[5]) return array_of(find(to_oid(row[5])), row[6]->at(0));
  if (row[7] == "e") return read_as_database_means(load_enum(oid));
  if (row[7] == "c") return read_as_database_means(load_composite(to_oid(row[8])));
  return read_as_database_means(row[2] == "t" ? scalar_type(*row[0], *row[1]) : Type());
}

Type TypeCatalog::read_as_database_means(Type type) const {
  const bool has_text = (type.encoding.kind == Kind::text && type.value_type == ValueType::text) ||
                        type.encoding.kind == Kind::json;
  if (has_text && connection_.charset() != nullptr) {
    type.encoding.charset = connection_.charset();
    type.spelling = "in " + connection_.charset()->name();
  }
  if (type.encoding.kind == Kind::money && connection_.money_digits() != 2) {
    type.encoding.money_digits = connection_.money_digits();
    type.spelling = fmt::format("with {} decimals", connection_.money_digits());
    // Another database's money may have other decimals.
    type.native.clear();
  }
  return type;
}

/// Renaming a label gives its row a new xmin, so one of these counts falls. Adding one makes a new
/// count.
Type TypeCatalog::load_enum(Oid oid) {
  Type type;
  for (const SqlRow& row : connection_.query(R"(
      SELECT enumlabel, xmin, count(*) OVER (PARTITION BY xmin::text)
      FROM pg_enum WHERE enumtypid = $1)",
                                             {std::to_string(oid)})) {
    type.labels.insert(*row[0]);
    type.facts[fmt::format("{}/{}", oid, *row[1])] = *row[2];
  }
  return type;
}

Type TypeCatalog::load_composite(Oid relation) {
  Type type;
  std::string fields;
  for (const SqlRow& row : connection_.query(R"(
      SELECT attnum, atttypid FROM pg_attribute
      WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum)",
                                             {std::to_string(relation)})) {
    fields += *row[0] + " ";
    const Type& field = find(to_oid(row[1]));
    type.facts.insert(field.facts.begin(), field.facts.end());
  }
  type.facts[std::to_string(relation)] = fields;
  return type;
}

std::string TypeCatalog::decoded(const std::string& name) const {
  return connection_.charset() != nullptr ? connection_.charset()->to_utf8(name) : name;
}

}  // namespace culvert::postgres_source
