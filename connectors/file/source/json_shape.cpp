#include "connectors/file/source/json_shape.hpp"

#include <utility>

#include "connectors/file/text/dates.hpp"
#include "connectors/file/text/numbers.hpp"
#include "protocol/decimal.hpp"
#include "protocol/extensions.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

/// Keys that are data, such as ids, would otherwise grow the schema with the file.
constexpr std::size_t max_nested_members = 1000;
constexpr std::size_t max_record_members = 10'000;
constexpr std::size_t max_fields = 30'000;
/// Deeper values stay JSON. A schema nests twice as deep as its values, and must fit a message.
constexpr int max_described_depth = 64;

using enum JsonNode::Seen;

/// Strings go on unchanged, so only the protocol's own spellings count as dates.
ValueType string_type(std::string_view text) {
  const ValueType plain = plain_date_type(text);
  if (plain != ValueType::text || text.size() < 8) return plain;
  if (text[4] != '-' && (text[2] != ':' || text[5] != ':')) return ValueType::text;
  const std::optional<Temporal> value = parse_temporal(text);
  return value ? type_of(*value) : ValueType::text;
}

}  // namespace

void JsonShape::observe(std::string_view record) {
  JsonScanner scanner(record);
  observe_members(root_, scanner, 0);
}

void JsonShape::observe_value(JsonNode& node, JsonScanner& scanner, int depth) {
  const char first = scanner.peek();
  if (first != '{' && first != '[') return observe_scalar(node, scanner.value());
  node.seen |= first == '{' ? object : array;
  if (depth > max_described_depth) {
    scanner.value();
  } else if (first == '{') {
    observe_members(node, scanner, depth);
  } else {
    for (bool more = scanner.enter_array(); more; more = scanner.next_item()) {
      node.items.resize(1);
      observe_value(node.items[0], scanner, depth + 1);
    }
  }
}

void JsonShape::observe_members(JsonNode& node, JsonScanner& scanner, int depth) {
  ++node.objects;
  std::size_t expected = 0;
  for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
    if (JsonNode* member = find_member(node, scanner.key().value(scratch_), expected)) {
      const bool repeated = std::exchange(member->last_object, node.objects) == node.objects;
      JsonNode& first = node.members[member->first_spelling];
      if (std::exchange(first.last_of_any_spelling, node.objects) == node.objects && !repeated) {
        node.together.insert(fold_case(member->name));
      }
      ++member->occurrences;
      observe_value(*member, scanner, depth + 1);
    } else {
      scanner.value();
    }
  }
}

/// Keys mostly come in the same order, so the one after the last is tried first.
JsonNode* JsonShape::find_member(JsonNode& node, std::string_view name, std::size_t& expected) {
  if (expected < node.members.size() && node.members[expected].name == name) {
    return &node.members[expected++];
  }
  if (node.is_map) return nullptr;
  if (const auto found = node.indexes.find(name); found != node.indexes.end()) {
    expected = found->second;
    return &node.members[expected++];
  }
  if (&node != &root_ && (node.members.size() == max_nested_members || fields_ >= max_fields)) {
    node.forget_members();
    return nullptr;
  }
  if (node.members.size() == max_record_members) {
    throw Error(ErrorKind::data,
                "the records have more than {} different keys. If the keys are data, such as ids, "
                "set `records_path: \"*\"` for a record of each",
                max_record_members);
  }
  ++fields_;
  expected = node.members.size() + 1;
  return &node.add_member({.name = std::string(name)});
}

void JsonShape::observe_scalar(JsonNode& node, const JsonSlice& value) {
  if (value.kind == JsonKind::boolean) {
    node.seen |= boolean;
  } else if (value.kind == JsonKind::number) {
    if ((node.seen & fraction) == 0) node.seen |= parse_integer(value.text) ? integer : fraction;
  } else if (value.kind == JsonKind::string && node.strings != ValueType::text) {
    const std::string_view text = value.value(scratch_);
    if (is_non_finite(text) || is_infinite_date(text)) {
      node.seen |= is_non_finite(text) ? non_finite : infinite_date;
      return;
    }
    node.add_strings(string_type(text));
  }
}

std::vector<std::string> JsonShape::names_after(std::int64_t count) const {
  std::vector<std::string> names;
  for (const JsonNode& member : root_.members) {
    if (member.last_object > count) names.push_back(member.name);
  }
  return names;
}

JsonNode& JsonNode::add_member(JsonNode member) {
  indexes.emplace(member.name, members.size());
  member.first_spelling =
      first_spellings.emplace(fold_case(member.name), members.size()).first->second;
  return members.emplace_back(std::move(member));
}

void JsonNode::add_strings(ValueType type) {
  const ValueType before = strings.value_or(type);
  const ValueType wider = widen(before, type);
  // A date is no instant until someone picks a zone for it.
  strings = wider == ValueType::timestamp_tz && before != type ? ValueType::text : wider;
}

void JsonNode::merge(const JsonNode& other) {
  seen |= other.seen;
  if (other.strings) add_strings(*other.strings);
  occurrences += other.occurrences;
  objects += other.objects;
  together.insert(other.together.begin(), other.together.end());
  for (const JsonNode& member : other.members) {
    const auto found = indexes.find(member.name);
    (found == indexes.end() ? add_member({.name = member.name}) : members[found->second])
        .merge(member);
  }
  if (is_map || other.is_map) forget_members();
  if (other.items.empty()) return;
  items.resize(1);
  items[0].merge(other.items[0]);
}

void JsonNode::forget_members() {
  is_map = true;
  members = {};
  indexes = {};
  first_spellings = {};
}

std::vector<ValueType> JsonNode::scalar_types() const {
  const bool numbers = (seen & (integer | fraction)) != 0;
  const bool dates = strings == ValueType::date || strings >= ValueType::timestamp;
  const bool odd_words =
      ((seen & non_finite) != 0 && !numbers) || ((seen & infinite_date) != 0 && !dates);
  std::vector<ValueType> scalars;
  if ((seen & boolean) != 0) scalars.push_back(ValueType::boolean);
  if (numbers) {
    scalars.push_back((seen & (fraction | non_finite)) != 0 ? ValueType::number
                                                            : ValueType::integer);
  }
  if (odd_words || strings) scalars.push_back(odd_words ? ValueType::text : *strings);
  return scalars;
}

Json JsonNode::schema() const {
  const std::vector<ValueType> scalars = scalar_types();
  if ((seen & (object | array)) == 0 && scalars.size() <= 1) {
    Json result = schema_of(scalars.empty() ? ValueType::text : scalars[0]);
    if (scalars.empty()) set_unobserved(result);
    return result;
  }
  Json types = Json::array({"null"});
  for (const ValueType type : scalars) types.push_back(schema_of(type)["type"].items().back());
  if ((seen & object) != 0) types.push_back("object");
  if ((seen & array) != 0) types.push_back("array");
  Json result = Json::object({{"type", types}});
  Json properties = Json::object();
  for (const JsonNode& member : members)
    properties.members().emplace_back(member.name, member.schema());
  if (!members.empty()) result.set("properties", std::move(properties));
  if (!items.empty()) result.set("items", items[0].schema());
  return result;
}

Json JsonNode::to_json() const {
  Json json = Json::object({{"name", name}, {"seen", seen}, {"count", occurrences}});
  if (strings) json.set("strings", to_string(*strings));
  if (objects > 0) json.set("objects", objects);
  if (is_map) json.set("map", true);
  for (const std::string& folded : together) json.at("together").push_back(folded);
  for (const JsonNode& member : members) json.at("members").push_back(member.to_json());
  if (!items.empty()) json.set("items", items[0].to_json());
  return json;
}

JsonNode JsonNode::from_json(const Json& json) {
  JsonNode node{.name = json["name"].text(),
                .seen = static_cast<unsigned>(json["seen"].integer().value_or(0)),
                .strings = parse_value_type(json["strings"].text()),
                .occurrences = json["count"].integer().value_or(0),
                .objects = json["objects"].integer().value_or(0),
                .is_map = json["map"].boolean()};
  for (const std::string& folded : json["together"].texts()) node.together.insert(folded);
  for (const Json& member : json["members"].items()) node.add_member(from_json(member));
  if (json["items"].is_object()) node.items.push_back(from_json(json["items"]));
  return node;
}

}  // namespace culvert::file
