#include "connectors/file/source/json_shape.hpp"

#include "connectors/file/text/dates.hpp"
#include "connectors/file/text/numbers.hpp"
#include "protocol/decimal.hpp"
#include "protocol/extensions.hpp"

namespace culvert::file {
namespace {

/// Keys that are data, such as ids, would otherwise grow the schema with the file.
constexpr std::size_t max_nested_members = 1000;
constexpr std::size_t max_record_members = 10'000;
constexpr std::size_t max_fields = 30'000;
/// Deeper values stay JSON. A schema nests twice as deep as its values, and must fit a message.
constexpr int max_described_depth = 64;

enum Seen : unsigned {
  boolean = 1U << 0,
  integer = 1U << 1,
  fraction = 1U << 2,
  non_finite = 1U << 3,     ///< The string "NaN", which belongs with numbers if there are any.
  infinite_date = 1U << 4,  ///< Likewise "infinity", with dates.
  object = 1U << 5,
  array = 1U << 6,
};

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

void JsonShape::observe_value(Node& node, JsonScanner& scanner, int depth) {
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

void JsonShape::observe_members(Node& node, JsonScanner& scanner, int depth) {
  std::size_t expected = 0;
  for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
    if (Node* member = find_member(node, scanner.key().value(scratch_), expected)) {
      observe_value(*member, scanner, depth + 1);
    } else {
      scanner.value();
    }
  }
}

/// Keys mostly come in the same order, so the one after the last is tried first.
JsonShape::Node* JsonShape::find_member(Node& node, std::string_view name, std::size_t& expected) {
  if (expected < node.members.size() && node.members[expected].name == name) {
    return &node.members[expected++];
  }
  if (node.is_map) return nullptr;
  if (const auto found = node.indexes.find(name); found != node.indexes.end()) {
    expected = found->second;
    return &node.members[expected++];
  }
  if (&node != &root_ && (node.members.size() == max_nested_members || fields_ >= max_fields)) {
    node.is_map = true;
    node.members = {};
    node.indexes = {};
    return nullptr;
  }
  if (node.members.size() == max_record_members) {
    throw Error(ErrorKind::data,
                "the records have more than {} different keys. If the keys are data, such as ids, "
                "turn them into an array first, for example with `jq to_entries`",
                max_record_members);
  }
  ++fields_;
  node.indexes.emplace(name, node.members.size());
  node.members.push_back({.name = std::string(name)});
  expected = node.members.size();
  return &node.members.back();
}

void JsonShape::observe_scalar(Node& node, const JsonSlice& value) {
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
    const ValueType type = string_type(text);
    const ValueType before = node.strings.value_or(type);
    const ValueType wider = widen(before, type);
    // A date is no instant until someone picks a zone for it.
    node.strings = wider == ValueType::timestamp_tz && before != type ? ValueType::text : wider;
  }
}

Json JsonShape::Node::schema() const {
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
  if (!members.empty()) result.set("properties", properties());
  if (!items.empty()) result.set("items", items[0].schema());
  return result;
}

Json JsonShape::Node::properties() const {
  Json result = Json::object();
  for (const Node& member : members) result.members().emplace_back(member.name, member.schema());
  return result;
}

std::string JsonShape::array_of_objects() const {
  for (const Node& member : root_.members) {
    if (!member.items.empty() && (member.items[0].seen & object) != 0) return member.name;
  }
  return "";
}

}  // namespace culvert::file
