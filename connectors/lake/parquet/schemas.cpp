#include "connectors/lake/parquet/schemas.hpp"

#include <algorithm>

#include "connectors/shared/extract/table.hpp"
#include "protocol/extensions.hpp"

namespace culvert::lake {
namespace {

LogicalType as_decimal(const LogicalType& type) {
  return type.kind == ValueType::integer ? LogicalType::decimal(19, 0) : type;
}

/// Of two numbers, or two values of one kind.
LogicalType wider(const LogicalType& left, const LogicalType& right) {
  if (left == right) return left;
  const ValueType kind = widen(left.kind, right.kind);
  const LogicalType one = as_decimal(left);
  const LogicalType other = as_decimal(right);
  if (kind != ValueType::number || !one.is_decimal() || !other.is_decimal()) return {kind};
  const int scale = std::max(one.scale, other.scale);
  return LogicalType::decimal(
      std::max(one.precision - one.scale, other.precision - other.scale) + scale, scale);
}

void merge(Json& schema, const Json& more, const std::string& name,
           std::vector<std::string>& clashes) {
  if (schema == more || is_unobserved(more)) return;
  if (is_unobserved(schema)) {
    schema = more;
  } else if (schema.contains("properties") && more.contains("properties")) {
    merge_properties(schema.at("properties"), more["properties"], clashes);
  } else if (schema.contains("items") && more.contains("items")) {
    merge(schema.at("items"), more["items"], name, clashes);
  } else {
    const LogicalType left = field_in(schema).logical_type();
    const LogicalType right = field_in(more).logical_type();
    const LogicalType type = wider(left, right);
    const bool is_loose = type.kind == ValueType::text || type.kind == ValueType::json;
    const bool mixes_bytes =
        (left.form == LogicalType::Form::bytes) != (right.form == LogicalType::Form::bytes);
    if (is_loose && (left.kind != right.kind || mixes_bytes)) clashes.push_back(name);
    schema = schema_for(type);
  }
}

}  // namespace

Json schema_for(const LogicalType& type) {
  if (type.form == LogicalType::Form::bytes) return extract::binary_schema();
  Json schema = schema_of(type.kind);
  set_logical_type(schema, type);
  return schema;
}

Json object_schema(Json properties) {
  Json schema = Json::object({{"type", Json::array({"null", "object"})}});
  schema.set("properties", std::move(properties));
  return schema;
}

Json array_schema(Json items) {
  return Json::object({{"type", Json::array({"null", "array"})}, {"items", std::move(items)}});
}

Field field_in(const Json& schema) {
  return parse_schema(object_schema(Json::object({{"field", schema}}))).children.at(0);
}

void merge_properties(Json& properties, const Json& more, std::vector<std::string>& clashes) {
  for (const auto& [name, schema] : more.members()) {
    if (properties.contains(name)) {
      merge(properties.at(name), schema, name, clashes);
    } else {
      properties.set(name, schema);
    }
  }
}

}  // namespace culvert::lake
