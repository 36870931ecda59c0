#include "orchestrator/transform/field_filter.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "protocol/decimal.hpp"
#include "protocol/json_walk.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert::orchestrator {
namespace {

/// A shared definition is copied before it is changed, because other fields may use it too.
void inline_reference(Json& schema, const Json& root) {
  for (int hops = 0; hops < max_indirections && schema["$ref"].text().starts_with('#'); ++hops) {
    schema = resolve_reference(root, schema["$ref"].text());
  }
}

}  // namespace

bool matches_field(const std::string& glob, const FieldPath& path) {
  const FieldPath steps = path.size() == 1 ? FieldPath{glob} : split(glob, '.');
  return steps.size() == path.size() && std::equal(path.begin(), path.end() - 1, steps.begin()) &&
         ::fnmatch(steps.back().c_str(), path.back().c_str(), 0) == 0;
}

std::string hash_key_id(const std::string& secret) {
  return hmac_sha256_hex(secret, "culvert hash key id").substr(0, 16);
}

FieldFilter::FieldFilter(const FieldSelection& selection, std::string hash_secret)
    : hash_secret_(std::move(hash_secret)) {
  if (selection.columns) list(*selection.columns);
  for (const FieldPath& path : selection.hashed) rules_[add_path(path)].action = Action::hash;
  for (const FieldPath& path : selection.excluded) rules_[add_path(path)].action = Action::drop;
  for (const std::string& glob : selection.excluded_globs) {
    FieldPath parents = split(glob, '.');
    std::string last = std::move(parents.back());
    parents.pop_back();
    rules_[add_path(parents)].dropped_globs.push_back(std::move(last));
    // A top-level name may have dots of its own.
    if (!parents.empty()) rules_[0].dropped_globs.push_back(glob);
  }
}

std::size_t FieldFilter::add_path(const FieldPath& path) {
  std::size_t index = 0;
  for (const std::string& name : path) {
    index = rules_[index].children.try_emplace(name, rules_.size()).first->second;
    if (index == rules_.size()) rules_.emplace_back();
  }
  return index;
}

void FieldFilter::list(const std::vector<FieldPath>& columns) {
  rules_[0].only_listed = true;
  for (const FieldPath& column : columns) {
    FieldPath start;
    for (const std::string& name : column) {
      start.push_back(name);
      Rule& rule = rules_[add_path(start)];
      rule.listed = true;
      // A field that is listed whole keeps all that is inside it.
      rule.only_listed = std::ranges::count(columns, start) == 0;
      if (!rule.only_listed) break;
    }
  }
}

const FieldFilter::Rule& FieldFilter::rule_for(const Rule& parent, std::string_view name) const {
  static const Rule kept;
  static const Rule dropped{.action = Action::drop};
  for (const std::string& glob : parent.dropped_globs) {
    if (::fnmatch(glob.c_str(), std::string(name).c_str(), 0) == 0) return dropped;
  }
  const auto found = parent.children.find(name);
  const Rule& rule = found == parent.children.end() ? kept : rules_[found->second];
  return parent.only_listed && !rule.listed ? dropped : rule;
}

FieldFilter::Action FieldFilter::action_at(const FieldPath& path) const {
  const Rule* rule = rules_.data();
  Action action = Action::keep;
  for (const std::string& name : path) {
    rule = &rule_for(*rule, name);
    action = std::max(action, rule->action);
  }
  return action;
}

Json FieldFilter::filter_schema(const Json& schema) const {
  Json result = schema;
  filter_schema(result, rules_[0], schema, 0);
  for (const char* key : {"definitions", "$defs"}) {
    if (schema.contains(key)) result.set(key, schema[key]);
  }
  return result;
}

void FieldFilter::filter_schema(Json& schema, const Rule& rule, const Json& root, int depth) const {
  if (rule.action == Action::hash) schema = schema_of(ValueType::text);
  if (rule.action == Action::hash || (!rule.looks_inside() && !rule.only_listed)) return;
  if (depth > max_indirections) return;
  inline_reference(schema, root);
  for (Json& branch : schema.items()) filter_schema(branch, rule, root, depth + 1);
  const auto dropped = [&](std::string_view name) {
    return rule_for(rule, name).action == Action::drop;
  };
  for (auto& [keyword, value] : schema.members()) {
    if (keyword == "properties") {
      std::erase_if(value.members(), [&](const auto& member) { return dropped(member.first); });
      for (auto& [name, field] : value.members())
        filter_schema(field, rule_for(rule, name), root, 0);
    } else if (keyword == "required") {
      std::erase_if(value.items(), [&](const Json& name) { return dropped(name.text()); });
    } else if (keyword == "items" || keyword == "oneOf" || keyword == "anyOf" ||
               keyword == "allOf") {
      filter_schema(value, rule, root, depth);
    }
  }
}

void FieldFilter::filter_record(std::string_view line, const RecordView& record, std::string& out,
                                std::string_view more) const {
  const char* copied = line.data();
  const auto skip = [&](const JsonSlice& slice) {
    out.append(copied, slice.text.data());
    copied = slice.text.data() + slice.text.size();
  };
  const auto append_meta_before = [&](const char* end) {
    const char* const start = record.meta.text.data();
    if (record.meta.kind != JsonKind::object || start < copied || start > end) return;
    skip(record.meta);
    out += filtered_meta(record.meta);
  };
  append_meta_before(record.data.text.data());
  skip(record.data);
  out += '{';
  for (const JsonMember& member : record.fields) append_member(member, rules_[0], out);
  if (!more.empty() && out.back() != '{') out += ',';
  out.append(more) += '}';
  append_meta_before(line.data() + line.size());
  out.append(copied, line.data() + line.size());
}

void FieldFilter::append_member(const JsonMember& member, const Rule& parent,
                                std::string& out) const {
  std::string scratch;
  const Rule& rule = rule_for(parent, member.key.value(scratch));
  if (rule.action == Action::drop) return;
  if (out.back() != '{') out += ',';
  out.append(member.key.text) += ':';
  append_value(member.value, rule, out);
}

void FieldFilter::append_value(const JsonSlice& value, const Rule& rule, std::string& out) const {
  const bool has_rules = rule.looks_inside();
  if (rule.action == Action::hash && value.kind != JsonKind::null) {
    // What lies inside is filtered first, so that the hash says nothing of an excluded field.
    std::string text;
    if (has_rules && value.kind >= JsonKind::array) {
      append_value(value, {Action::keep, rule.only_listed, true, rule.children, rule.dropped_globs},
                   text);
    } else if (value.kind != JsonKind::number || !append_plain_decimal(text, value.text)) {
      text = std::string(value.value(text));
    }
    out.append(1, '"').append(hmac_sha256_hex(hash_secret_, text)) += '"';
  } else if (has_rules && value.kind == JsonKind::object) {
    out += '{';
    for_each_member(value, [&](const JsonMember& member) { append_member(member, rule, out); });
    out += '}';
  } else if (has_rules && value.kind == JsonKind::array) {
    append_array(value, out, [&](const JsonSlice& item) { append_value(item, rule, out); });
  } else {
    out += rule.only_listed ? "null" : value.text;
  }
}

/// A source's note of a changed value may quote that value.
std::string FieldFilter::filtered_meta(const JsonSlice& meta) const {
  Json json = Json::try_parse(meta.text).value_or(Json::object());
  if (!json["changes"].is_array()) return json.dump();
  std::erase_if(json.at("changes").items(),
                [&](const Json& change) { return withholds({change["field"].text()}); });
  for (Json& change : json.at("changes").items()) change.erase("value");
  return json.dump();
}

}  // namespace culvert::orchestrator
