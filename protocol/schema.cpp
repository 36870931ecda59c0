#include "protocol/schema.hpp"

#include <algorithm>
#include <set>

#include "protocol/enum_names.hpp"
#include "protocol/extensions.hpp"
#include "protocol/text.hpp"

namespace culvert {
namespace {

constexpr EnumNames<ValueType, 10> value_types{{"boolean", "integer", "number", "text", "date",
                                                "time", "time_tz", "timestamp", "timestamp_tz",
                                                "json"}};

/// The definitions of Airbyte's WellKnownTypes.json.
constexpr EnumNames<ValueType, 9> well_known_types{
    {"Boolean", "Integer", "Number", "String", "Date", "TimeWithoutTimezone", "TimeWithTimezone",
     "TimestampWithoutTimezone", "TimestampWithTimezone"}};

/// References that each use the next several times expand exponentially; past this they are JSON.
constexpr int max_references = 100'000;
constexpr std::size_t max_reference_depth = 32;

ValueType string_type(const Json& schema) {
  const std::string& format = schema["format"].text();
  const std::string& refinement = schema["airbyte_type"].text();
  if (format == "date") return ValueType::date;
  if (format == "date-time") {
    return refinement == "timestamp_without_timezone" ? ValueType::timestamp
                                                      : ValueType::timestamp_tz;
  }
  if (format == "time") {
    return refinement == "time_without_timezone" ? ValueType::time : ValueType::time_tz;
  }
  return format == "singer.decimal" ? ValueType::number : ValueType::text;
}

/// One field that may be either of two.
void unite(Field& field, Field other) {
  const auto is_string = [](ValueType type) {
    return type >= ValueType::text && type != ValueType::json;
  };
  const ValueType wider = widen(field.type, other.type);
  const bool mixed = wider == ValueType::text && !(is_string(field.type) && is_string(other.type));
  field.type = mixed ? ValueType::json : wider;
  if (field.logical != other.logical) field.logical = {};
  field.container = field.container && other.container;
  field.repeated = field.repeated || other.repeated;
  for (Field& child : other.children) {
    const auto same = std::ranges::find(field.children, child.name, &Field::name);
    if (same == field.children.end()) {
      field.children.push_back(std::move(child));
    } else {
      unite(*same, std::move(child));
    }
  }
}

class SchemaReader {
 public:
  explicit SchemaReader(const Json& root) : root_(root), following_{&root} {}

  Field read(const Json& schema) {
    Field field = alternatives(schema).value_or(Field());
    field.native = native_type(schema);
    field.unobserved = is_unobserved(schema);
    field.firm = is_firm(schema);
    field.collated = is_collated(schema);
    field.logical = schema[extension_key]["type"];
    return field;
  }

 private:
  static void add(std::optional<Field>& all, std::optional<Field> one) {
    if (all && one) {
      unite(*all, std::move(*one));
    } else if (one) {
      all = std::move(one);
    }
  }

  /// Empty if the schema admits only null, or says nothing of the type.
  std::optional<Field> alternatives(const Json& schema) {
    if (schema["$ref"].is_string()) return follow(schema["$ref"].text());
    std::vector<std::string> types = schema["type"].texts();
    if (schema["type"].is_string()) types = {schema["type"].text()};
    if (types.empty() && schema.contains("properties")) types = {"object"};
    if (types.empty() && schema.contains("items")) types = {"array"};

    std::optional<Field> all;
    for (const std::string& type : types) {
      if (type != "null") add(all, of_type(type, schema));
    }
    for (const char* keyword : {"oneOf", "anyOf", "allOf"}) {
      for (const Json& branch : schema[keyword].items()) add(all, alternatives(branch));
    }
    return all;
  }

  Field of_type(const std::string& type, const Json& schema) {
    if (type == "string") return {.type = string_type(schema)};
    if (type == "boolean") return {.type = ValueType::boolean};
    if (type == "integer") return {.type = ValueType::integer};
    if (type == "number") {
      const bool whole = schema["airbyte_type"].text() == "integer";
      return {.type = whole ? ValueType::integer : ValueType::number};
    }
    Field field{.container = type == "object" || type == "array"};
    if (type == "object") {
      std::set<std::string_view> seen;
      for (const auto& [name, property] : schema["properties"].members()) {
        if (seen.insert(name).second) field.children.emplace_back(read(property)).name = name;
      }
    } else if (type == "array") {
      // The protocol reads a list of item schemas as a union, not as a tuple.
      std::optional<Field> item = alternatives(schema["items"]);
      for (const Json& branch : schema["items"].items()) add(item, alternatives(branch));
      if (item) field.children = std::move(item->children);
      field.repeated = !field.children.empty();
    }
    return field;
  }

  std::optional<Field> follow(const std::string& reference) {
    const std::vector<std::string> steps = split(reference, '/');
    if (steps[0] == "WellKnownTypes.json#") {
      return Field{.type = well_known_types.find(steps.back()).value_or(ValueType::text)};
    }
    const Json* target = &resolve_reference(root_, reference);
    const bool recursive = std::ranges::count(following_, target) > 0;
    if (steps[0] != "#" || recursive || following_.size() > max_reference_depth ||
        ++references_ > max_references) {
      return Field();
    }
    following_.push_back(target);
    std::optional<Field> field = alternatives(*target);
    following_.pop_back();
    return field;
  }

  const Json& root_;
  std::vector<const Json*> following_;
  int references_ = 0;
};

}  // namespace

std::string_view to_string(ValueType type) { return value_types[type]; }

std::optional<ValueType> parse_value_type(std::string_view name) { return value_types.find(name); }

ValueType widen(ValueType left, ValueType right) {
  const auto [low, high] = std::minmax(left, right);
  const bool fits = low == high || high == ValueType::json ||
                    (low == ValueType::integer && high == ValueType::number) ||
                    (low == ValueType::date && high >= ValueType::timestamp);
  return fits ? high : ValueType::text;
}

Json schema_of(ValueType type) {
  const auto nullable = [](std::string_view name) {
    return Json::object({{"type", Json::array({"null", name})}});
  };
  const auto formatted = [&](const char* format, const char* refinement) {
    return nullable("string").set("format", format).set("airbyte_type", refinement);
  };
  switch (type) {
    case ValueType::boolean:
    case ValueType::integer:
    case ValueType::number: return nullable(to_string(type));
    case ValueType::text: return nullable("string");
    case ValueType::date: return nullable("string").set("format", "date");
    case ValueType::time: return formatted("time", "time_without_timezone");
    case ValueType::time_tz: return formatted("time", "time_with_timezone");
    case ValueType::timestamp: return formatted("date-time", "timestamp_without_timezone");
    case ValueType::timestamp_tz: return formatted("date-time", "timestamp_with_timezone");
    case ValueType::json: break;
  }
  return Json::object(
      {{"type", Json::array({"null", "object", "array", "string", "number", "boolean"})}});
}

const Field* Field::child(std::string_view child_name) const {
  const auto found = std::ranges::find(children, child_name, &Field::name);
  return found == children.end() ? nullptr : &*found;
}

const Field* Field::find(const FieldPath& path) const {
  const Field* field = this;
  for (const std::string& step : path) {
    if (field != nullptr) field = field->child(step);
  }
  return field;
}

std::vector<FieldPath> Field::paths() const {
  std::vector<FieldPath> result;
  for (const Field& field : children) {
    result.push_back({field.name});
    for (FieldPath& below : field.paths()) {
      below.insert(below.begin(), field.name);
      result.push_back(std::move(below));
    }
  }
  return result;
}

const Json& resolve_reference(const Json& root, std::string_view reference) {
  const std::vector<std::string> steps = split(reference, '/');
  const Json* target = &root;
  for (std::size_t i = 1; i < steps.size(); ++i) {
    target = &(*target)[replace_all(replace_all(steps[i], "~1", "/"), "~0", "~")];
  }
  return *target;
}

Field parse_schema(const Json& schema) { return SchemaReader(schema).read(schema); }

}  // namespace culvert
