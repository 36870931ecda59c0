#include "connectors/lake/source/folder_columns.hpp"

#include <map>

#include "connectors/lake/folder_fields.hpp"
#include "connectors/lake/parquet/schemas.hpp"
#include "connectors/shared/extract/table.hpp"
#include "protocol/decimal.hpp"
#include "protocol/json_string.hpp"
#include "protocol/temporal.hpp"

namespace culvert::lake {
namespace {

/// "007" stays text.
ValueType type_of(const std::string& value) {
  if (value == "true" || value == "false") return ValueType::boolean;
  if (const auto integer = parse_integer(value); integer && std::to_string(*integer) == value)
    return ValueType::integer;
  const std::optional<Temporal> time = parse_temporal(value);
  return time && time->days && !time->nanos ? ValueType::date : ValueType::text;
}

void append_value(std::string& out, const std::string& value, ValueType type) {
  const bool is_number = type == ValueType::integer || type == ValueType::number;
  if (is_number ? is_json_number(value) : type == ValueType::boolean && type_of(value) == type) {
    out += value;
  } else {
    append_json_string(out, value);
  }
}

}  // namespace

Json folder_properties(const Dataset& dataset) {
  Json properties = Json::object();
  std::map<std::string, ValueType> types;
  for (const file::SourceFile& file : dataset.set.files) {
    for (const auto& [key, value] : folder_fields_in(dataset.outer_folders + file.name)) {
      properties.at(key);
      if (!value) continue;
      ValueType& type = types.try_emplace(key, type_of(*value)).first->second;
      type = widen(type, type_of(*value));
    }
  }
  for (auto& [key, schema] : properties.members()) {
    schema = schema_of(types.contains(key) ? types.at(key) : ValueType::text);
    if (!types.contains(key)) set_unobserved(schema);
  }
  return properties;
}

std::string folder_members(const Dataset& dataset, const file::SourceFile& file, const Json& wanted,
                           const Json& own) {
  std::string members;
  for (const auto& [key, value] : folder_fields_in(dataset.outer_folders + file.name)) {
    if (!wanted.contains(key) || own.contains(key)) continue;
    members += extract::member_prefix(key);
    value ? append_value(members, *value, field_in(wanted[key]).type)
          : static_cast<void>(members += "null");
  }
  return members;
}

}  // namespace culvert::lake
