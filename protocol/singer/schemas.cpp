#include "protocol/singer/schemas.hpp"

#include <algorithm>

#include "protocol/schema.hpp"

namespace culvert::singer {
namespace {

Field as_field(const Json& schema) {
  return parse_schema(
             Json::object({{"type", "object"}, {"properties", Json::object({{"value", schema}})}}))
      .children.at(0);
}

std::vector<std::string> type_names(const Json& schema) {
  const Json& type = schema["type"];
  std::vector<std::string> names = type.is_string() ? std::vector{type.text()} : type.texts();
  std::erase(names, "null");
  return names;
}

bool states_a_type(const Json& schema) {
  return !type_names(schema).empty() || schema.contains("anyOf") || schema.contains("oneOf");
}

Json loose_properties(const Field& parent, const Json& schema);

Json loose_schema(const Field& field, const Json& schema) {
  if (field.type != ValueType::json) {
    Json scalar = schema_of(field.type);
    scalar.erase("airbyte_type");
    return scalar;
  }
  std::vector<std::string> types = type_names(schema);
  if (types.empty()) types = {"object", "array", "string", "number", "boolean"};
  Json loose = Json::object({{"type", types}});
  loose.at("type").push_back("null");
  if (types == std::vector<std::string>{"object"} && !field.children.empty()) {
    loose.set("properties", loose_properties(field, schema));
  } else if (types == std::vector<std::string>{"array"} && schema["items"].is_object()) {
    loose.set("items", loose_schema(as_field(schema["items"]), schema["items"]));
  }
  return loose;
}

Json loose_properties(const Field& parent, const Json& schema) {
  Json properties = Json::object();
  for (const Field& child : parent.children) {
    properties.set(child.name, loose_schema(child, schema["properties"][child.name]));
  }
  return properties;
}

bool extend_field(Json& known, const Json& sent) {
  const ValueType type = as_field(known).type;
  const ValueType wider = widen(type, as_field(sent).type);
  if (wider == type || !states_a_type(sent)) return extend_schema(known, sent);
  known = schema_of(wider);
  return true;
}

}  // namespace

Json from_tap_schema(Json schema) {
  if (schema["format"].text() == "singer.decimal") return schema_of(ValueType::number);
  if (schema["format"].text() == "time" && !schema.contains("airbyte_type")) {
    schema.set("airbyte_type", "time_without_timezone");
  }
  for (auto& member : schema.members()) member.second = from_tap_schema(std::move(member.second));
  for (Json& item : schema.items()) item = from_tap_schema(std::move(item));
  return schema;
}

Json to_target_schema(const Json& schema) {
  return Json::object(
      {{"type", "object"}, {"properties", loose_properties(parse_schema(schema), schema)}});
}

bool extend_schema(Json& known, const Json& sent) {
  bool extended = false;
  for (const auto& [name, field] : sent["properties"].members()) {
    if (known["properties"].contains(name)) {
      extended |= extend_field(known.at("properties").at(name), field);
    } else {
      known.at("properties").set(name, field);
      extended = true;
    }
  }
  if (known["items"].is_object()) extended |= extend_schema(known.at("items"), sent["items"]);
  return extended;
}

}  // namespace culvert::singer
