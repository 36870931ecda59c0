#include "orchestrator/transform/reshaper.hpp"

#include "orchestrator/transform/snake_case.hpp"
#include "orchestrator/transform/typed_value.hpp"
#include "protocol/catalog.hpp"
#include "protocol/decimal.hpp"
#include "protocol/json_string.hpp"
#include "protocol/json_walk.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

Json typed_schema(const LogicalType& type) {
  Json schema = schema_of(type.kind);
  set_logical_type(schema, type);
  return schema;
}

/// The first declaration of a member, through references, arrays and unions. Null if there is none.
const Json* find_member(const Json& schema, const std::string& name, const Json& root,
                        int depth = 0) {
  if (depth > max_indirections) return nullptr;
  if (schema["properties"].contains(name)) return &schema["properties"][name];
  std::vector<const Json*> others{&schema["items"]};
  if (schema.contains("$ref")) others.push_back(&resolve_reference(root, schema["$ref"].text()));
  for (const char* keyword : {"items", "oneOf", "anyOf", "allOf"}) {
    for (const Json& branch : schema[keyword].items()) others.push_back(&branch);
  }
  for (const Json* other : others) {
    const Json* found = other->is_object() ? find_member(*other, name, root, depth + 1) : nullptr;
    if (found != nullptr) return found;
  }
  return nullptr;
}

/// The source's own words, if they say all by themselves: a reference may lead to a renamed field.
Json leaf_schema(const Field& field, const Json& declared) {
  const bool stands_alone =
      declared.is_object() && declared.dump().find("$ref") == std::string::npos;
  return stands_alone && parse_schema(declared).type == field.type
             ? declared
             : typed_schema(field.logical_type());
}

Json container_schema(const Field& field, Json properties) {
  Json schema = Json::object(
      {{"type", Json::array({"object", "null"})}, {"properties", std::move(properties)}});
  if (field.repeated)
    schema = Json::object({{"type", Json::array({"array", "null"})}, {"items", schema}});
  if (!field.container) schema.at("type").push_back("string");
  return schema;
}

void start_member(std::string& out) {
  if (out.back() != '{') out += ',';
}

}  // namespace

Reshaper::Reshaper(Shape shape, const Json& schema) : shape_(std::move(shape)), schema_(schema) {
  if (shape_.is_plain()) return;
  rules_.emplace_back();
  Json properties = Json::object();
  add_children(0, parse_schema(schema), schema, schema, {}, properties);
  add_constants(properties);
  schema_ = Json::object({{"type", "object"}, {"properties", std::move(properties)}});
}

std::string Reshaper::styled(std::string_view name) const {
  return shape_.snake_case ? snake_case(name) : std::string(name);
}

void Reshaper::take_name(std::size_t host, const std::string& name, const std::string& owner) {
  const auto [other, is_new] = rules_[host].taken.emplace(name, owner);
  if (is_new) return;
  throw Error(
      ErrorKind::configuration,
      "{} and {} would both be named '{}'. Give one of them another name with `rename:`, or "
      "exclude it",
      other->second, owner, name);
}

void Reshaper::add_children(std::size_t parent, const Field& object, const Json& schema,
                            const Json& root, const FieldPath& host_path, Json& properties) {
  for (const Field& field : object.children) {
    const std::size_t index = rules_.size();
    const std::size_t host = rules_[parent].host;
    FieldPath path = rules_[parent].path;
    path.push_back(field.name);
    const std::string name = shape_.names.contains(path)
                                 ? shape_.names.at(path)
                                 : rules_[parent].prefix + styled(field.name);
    const bool is_typed = shape_.types.contains(path);
    const bool flattened = shape_.flatten && !is_typed && field.container && !field.repeated &&
                           !field.children.empty();
    rules_[parent].children.emplace(field.name, index);
    rules_.push_back({.path = path,
                      .key = Json(name).dump() + ":",
                      .type = is_typed ? std::optional(shape_.types.at(path)) : std::nullopt,
                      .flattened = flattened,
                      .prefix = flattened ? name + "_" : "",
                      .host = flattened ? host : index});
    const Json* const found = find_member(schema, field.name, root);
    const Json declared = found != nullptr ? *found : Json();
    if (flattened) {
      moved_[path] = {};
      add_children(index, field, declared, root, host_path, properties);
      continue;
    }

    take_name(host, name, fmt::format("the field '{}'", join(path, ".")));
    FieldPath new_path = host_path;
    new_path.push_back(name);
    if (new_path != path) moved_[path] = new_path;
    Json own = Json::object();
    if (is_typed) {
      set_firm(own = typed_schema(*rules_[index].type));
    } else if (field.children.empty()) {
      own = leaf_schema(field, declared);
    } else {
      add_children(index, field, declared, root, new_path, own);
      own = container_schema(field, std::move(own));
    }
    properties.members().emplace_back(name, std::move(own));
  }
}

void Reshaper::add_constants(Json& properties) {
  for (const auto& [name, value] : shape_.added.members()) {
    take_name(0, name, fmt::format("the '{}' of `add:`", name));
    LogicalType type{value.is_boolean()                                 ? ValueType::boolean
                     : value.is_number() && parse_integer(value.text()) ? ValueType::integer
                     : value.is_number()                                ? ValueType::number
                                                                        : ValueType::text};
    if (shape_.types.contains({name})) type = shape_.types.at({name});
    properties.set(name, typed_schema(type));
    constants_ += (constants_.empty() ? "" : ",") + Json(name).dump() + ":";
    if (const std::string text = value.dump();
        !append_converted(constants_, scan_json(text), type)) {
      throw Error(ErrorKind::configuration,
                  "`add:` gives '{}' the value {}, which is not of type {}", name,
                  abbreviated(text), describe_type(type));
    }
  }
}

void Reshaper::reshape(std::string_view line, const RecordView& record, std::string& out) const {
  const std::string_view data = record.data.text;
  out.append(line.data(), data.data()) += '{';
  // Fields mostly come as they were declared, which spares the look-up.
  std::size_t next = 1;
  for (const JsonMember& member : record.fields) {
    const std::string_view quoted = member.key.text;
    const bool is_expected = next < rules_.size() && rules_[next].path.size() == 1 &&
                             !member.key.escaped &&
                             rules_[next].path[0] == quoted.substr(1, quoted.size() - 2);
    const Rule* const rule = is_expected ? &rules_[next] : find_rule(rules_[0], member.key);
    if (rule != nullptr) next = static_cast<std::size_t>(rule - rules_.data()) + 1;
    append_member(member, rule, rules_[0], out);
  }
  if (!constants_.empty()) start_member(out);
  out.append(constants_) += '}';
  out.append(data.data() + data.size(), line.data() + line.size());
}

const Reshaper::Rule* Reshaper::find_rule(const Rule& parent, const JsonSlice& key) const {
  std::string scratch;
  const auto found = parent.children.find(key.value(scratch));
  return found == parent.children.end() ? nullptr : &rules_[found->second];
}

void Reshaper::append_member(const JsonMember& member, const Rule* rule, const Rule& parent,
                             std::string& out) const {
  if (rule != nullptr && !rule->flattened) {
    start_member(out);
    append_value(member.value, *rule, out += rule->key);
  } else if (rule != nullptr && member.value.kind == JsonKind::object) {
    append_members(member.value, *rule, out);
  } else if (rule == nullptr ||
             (member.value.kind != JsonKind::null && member.value.text != R"("")")) {
    std::string scratch;
    append_undeclared(member.key.value(scratch), member.value, parent, out);
  }
}

void Reshaper::append_undeclared(std::string_view name, const JsonSlice& value, const Rule& parent,
                                 std::string& out) const {
  const std::string new_name = parent.prefix + styled(name);
  const auto& taken = rules_[parent.host].taken;
  if (const auto other = taken.find(new_name); other != taken.end()) {
    if (value.kind == JsonKind::null) return;
    throw Error(ErrorKind::data,
                "a record has the undeclared field '{}', which would replace {}. Give that another "
                "name",
                abbreviated(name), other->second);
  }
  start_member(out);
  append_json_string(out, new_name);
  out.append(1, ':').append(value.text);
}

void Reshaper::append_members(const JsonSlice& object, const Rule& rule, std::string& out) const {
  for_each_member(object, [&](const JsonMember& member) {
    append_member(member, find_rule(rule, member.key), rule, out);
  });
}

void Reshaper::append_value(const JsonSlice& value, const Rule& rule, std::string& out) const {
  if (rule.type) {
    const std::size_t start = out.size();
    // As numbers, the keys "007" and "7" would be one.
    const bool is_spelt_key = value.kind == JsonKind::string &&
                              rule.type->kind <= ValueType::number &&
                              shape_.key.contains(rule.path);
    if (append_converted(out, value, *rule.type) &&
        (!is_spelt_key || value.text == '"' + out.substr(start) + '"'))
      return;
    throw Error(
        ErrorKind::data,
        "`types:` makes '{}' of type {}, but a record has {}. Choose another type, or leave "
        "such records out with `filter:`",
        join(rule.path, "."), describe_type(*rule.type), abbreviated(value.text));
  }
  if (rule.children.empty() || value.kind < JsonKind::array) {
    out += value.text;
  } else if (value.kind == JsonKind::object) {
    append_members(value, rule, out += '{');
    out += '}';
  } else {
    append_array(value, out, [&](const JsonSlice& item) { append_value(item, rule, out); });
  }
}

}  // namespace culvert::orchestrator
