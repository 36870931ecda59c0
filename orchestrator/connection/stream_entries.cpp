#include "orchestrator/connection/stream_entries.hpp"

#include <algorithm>

#include "orchestrator/connection/yaml_values.hpp"
#include "orchestrator/transform/row_filter.hpp"
#include "protocol/decimal.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

std::string lookback_of(Node node) {
  const std::string& text = node.value.text();
  if (!is_json_number(text) || text.starts_with('-')) duration_of(node, "a number or ");
  return text;
}

/// Each member's value, as `read` gives it.
Json members_of(Node mapping, const std::function<Json(Node)>& read) {
  Json members = object_of(mapping);
  for (Node member : mapping.children) members.set(member.key, read(member));
  return members;
}

Json scalar_of(Node node) {
  if (node.value.is_array() || node.value.is_object())
    node.fail("'{}' needs a single value", node.key);
  return node.value;
}

Json operands_of(Node node, Relation relation) {
  const bool orders = relation != Relation::eq && relation != Relation::ne;
  if (orders && node.value.is_null()) node.fail("'{}' needs a value", node.key);
  if (orders || !node.value.is_array()) return scalar_of(node);
  if (node.children.empty()) node.fail("'{}' cannot be an empty list", node.key);
  for (Node item : node.children) scalar_of(item);
  return node.to_json();
}

Json conditions_of(Node field) {
  if (!field.value.is_object()) return Json::object({{"eq", operands_of(field, Relation::eq)}});
  Json conditions;
  Readers readers;
  for (const std::string_view name : relation_names.names) {
    readers.emplace_back(name, [&](Node node) {
      conditions.set(node.key, operands_of(node, *relation_names.find(node.key)));
    });
  }
  read_mapping(field, readers);
  if (conditions.is_null())
    field.fail("'{}' needs a value, a list, or such as {{gte: 10}}", field.key);
  return conditions;
}

Json type_of(Node node) {
  if (parse_type(text_of(node))) return text_of(node);
  node.fail(
      "the type of '{}' must be text, integer, number, \"decimal(P,S)\", boolean, date, time, "
      "timestamp, timestamp_tz or json",
      node.key);
}

StreamSettings stream_settings_of(Node mapping) {
  StreamSettings settings;
  const auto tables = [&](Node node) {
    settings.tables = static_cast<TableSet>(choice_of(node, {"both", "typed", "raw", "existing"}));
  };
  read_mapping(mapping,
               {{"read", [&](Node node) { settings.read = choice_of(node, read_mode_names); }},
                {"metadata", [&](Node node) { settings.metadata = object_of(node); }},
                {"write", [&](Node node) { settings.write = choice_of(node, write_mode_names); }},
                {"cursor", [&](Node node) { settings.cursor = text_of(node); }},
                {"lookback", [&](Node node) { settings.lookback = lookback_of(node); }},
                {"key", [&](Node node) { settings.key = filled_list_of(node); }},
                {"columns", [&](Node node) { settings.columns = filled_list_of(node); }},
                {"exclude", [&](Node node) { settings.exclude = list_of(node); }},
                {"hash", [&](Node node) { settings.hash = list_of(node); }},
                {"table", [&](Node node) { settings.table = text_of(node); }},
                {"tables", tables},
                {"schema", [&](Node node) { settings.schema = text_of(node); }},
                {"where", [&](Node node) { settings.where = text_of(node); }},
                {"sql", [&](Node node) { settings.sql = text_of(node); }},
                {"filter", [&](Node node) { settings.filter = members_of(node, conditions_of); }},
                {"rename", [&](Node node) { settings.rename = members_of(node, text_of); }},
                {"types", [&](Node node) { settings.types = members_of(node, type_of); }},
                {"add", [&](Node node) { settings.add = members_of(node, scalar_of); }},
                {"naming",
                 [&](Node node) {
                   settings.snake_case = choice_of(node, {"as_is", "snake_case"}) == 1;
                 }},
                {"flatten", [&](Node node) { settings.flatten = flag_of(node); }},
                {"deletes",
                 [&](Node node) {
                   settings.soft_deletes = choice_of(node, {"hard", "soft"}) == 1;
                 }},
                {"keep_raw", [&](Node node) { settings.keep_raw = duration_of(node); }},
                {"keep_history", [&](Node node) { settings.keep_history = duration_of(node); }},
                {"nesting", [&](Node node) { settings.nesting = count_of(node); }},
                {"allow_empty", [&](Node node) { settings.allow_empty = flag_of(node); }},
                {"accept", [&](Node node) { settings.accept = codes_of(node); }}});
  return settings;
}

}  // namespace

std::vector<StreamEntry> streams_of(Node mapping) {
  if (!mapping.value.is_object() || mapping.children.empty()) {
    mapping.fail("'streams' must hold a `NAME:` line for each stream; leave it out to sync all");
  }
  std::vector<StreamEntry> entries;
  for (Node node : mapping.children) {
    StreamEntry& entry = entries.emplace_back(StreamEntry{node.key, true, {}, node.origin});
    if (node.value.text() == "true" || node.value.text() == "false") {
      entry.enabled = node.value.text() == "true";
    } else {
      entry.settings = stream_settings_of(node);
    }
  }
  return entries;
}

StreamEntry defaults_of(Node mapping) {
  StreamEntry entry{.settings = stream_settings_of(mapping), .origin = mapping.origin};
  if (entry.settings.sql)
    mapping.fail("'sql' makes one stream, so it belongs under that stream's name");
  return entry;
}

}  // namespace culvert::orchestrator
