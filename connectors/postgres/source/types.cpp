#include "connectors/postgres/source/types.hpp"

#include <algorithm>
#include <array>

#include "connectors/extract/table.hpp"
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

Type array_of(const Type& element, char delimiter) {
  // The element can be a domain over an array. It then stays text.
  if (element.encoding.array_delimiter != '\0') return {{Kind::text, delimiter}, ValueType::json};
  return {.encoding = {element.encoding.kind, delimiter},
          .value_type = ValueType::json,
          .built_in = element.built_in,
          .native = element.native.empty() ? "" : element.native + "[]"};
}

}  // namespace

std::int64_t to_integer(const SqlValue& text) {
  return parse_integer(text.value_or("")).value_or(0);
}

Json Type::schema(const std::string& declared) const {
  Json schema = encoding.kind == Kind::bytea ? extract::binary_schema() : schema_of(value_type);
  if (encoding.array_delimiter != '\0') {
    schema = Json::object({{"type", Json::array({"null", "array", "string"})}});
  }
  if (!native.empty()) set_native_type(schema, "postgres", built_in ? declared : native);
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
             t.typbasetype, format_type(t.typbasetype, t.typtypmod), e.oid, e.typdelim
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
  return row[2] == "t" ? scalar_type(*row[0], *row[1]) : Type();
}

}  // namespace culvert::postgres_source
