#include "orchestrator/connection/yaml_values.hpp"

#include <algorithm>

#include "protocol/decimal.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {

void read_mapping(Node mapping, const Readers& readers) {
  if (!mapping.value.is_object() && !mapping.value.is_null()) {
    mapping.fail("'{}' must hold settings, each as `key: value`", mapping.key);
  }
  std::vector<std::string> keys;
  for (const auto& reader : readers) keys.push_back(reader.first);
  for (Node member : mapping.children) {
    const auto key = std::ranges::find(keys, member.key);
    if (key == keys.end()) {
      member.fail("unknown key '{}'.{}", member.key, did_you_mean(member.key, keys));
    }
    readers[static_cast<std::size_t>(key - keys.begin())].second(member);
  }
}

std::string text_of(Node node) {
  if (node.value.text().empty()) node.fail("'{}' needs a single value", node.key);
  return node.value.text();
}

/// A single value stands for a list of one.
std::vector<std::string> list_of(Node node) {
  if (!node.value.is_array()) return {text_of(node)};
  std::vector<std::string> items;
  for (Node item : node.children) {
    if (item.value.text().empty() && !item.value.is_string()) {
      item.fail("'{}' must be a list of plain values", node.key);
    }
    items.push_back(item.value.text());
  }
  return items;
}

std::vector<std::string> filled_list_of(Node node) {
  std::vector<std::string> items = list_of(node);
  if (items.empty()) node.fail("'{}' cannot be an empty list", node.key);
  return items;
}

std::size_t choice_of(Node node, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, node.value.text());
  if (found == choices.end()) node.fail("'{}' must be {}", node.key, one_of(choices));
  return static_cast<std::size_t>(found - choices.begin());
}

bool flag_of(Node node) { return choice_of(node, {"true", "false"}) == 0; }

WarningCodes codes_of(Node node) {
  WarningCodes codes;
  for (const std::string& name : list_of(node)) {
    try {
      codes.insert(parse_warning_code(name));
    } catch (const Error& error) {
      throw error.within(node.origin);
    }
  }
  return codes;
}

int count_of(Node node) {
  const auto count = parse_integer(node.value.text());
  if (!count || *count < 0 || *count > 1'000'000) {
    node.fail("'{}' must be a whole number from 0 to 1000000", node.key);
  }
  return static_cast<int>(*count);
}

std::chrono::milliseconds duration_of(Node node, std::string_view alternatives) {
  const auto millis = parse_duration_millis(node.value.text());
  if (!millis || *millis <= 0) {
    node.fail("'{}' must be {}a duration such as 30s, 10m or 3h", node.key, alternatives);
  }
  return std::chrono::milliseconds(*millis);
}

Json object_of(Node node) {
  if (node.value.is_null()) return Json::object();
  if (!node.value.is_object()) node.fail("'{}' must hold `key: value` lines", node.key);
  return node.to_json();
}

}  // namespace culvert::orchestrator
