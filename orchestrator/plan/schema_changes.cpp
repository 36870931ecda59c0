#include "orchestrator/plan/schema_changes.hpp"

#include <algorithm>

#include "protocol/json_absent.hpp"

namespace culvert::orchestrator {
namespace {

using Kind = SchemaChange::Kind;
constexpr EnumNames<Kind, 4> kind_names{{"added", "gone", "retyped", "new_stream"}};

std::string type_in_words(const Field& field) {
  if (field.unobserved) return "";
  if (!field.native.members().empty()) return field.native.members()[0].second.text();
  return describe_type(field.logical_type());
}

void add_fields(const Field& object, FieldPath& path, const FieldFilter& filter,
                std::map<FieldPath, std::string>& fields) {
  for (const Field& field : object.children) {
    path.push_back(field.name);
    if (!filter.withholds(path) && !path[0].starts_with(cdc_prefix)) {
      fields[path] = type_in_words(field);
      add_fields(field, path, filter, fields);
    }
    path.pop_back();
  }
}

/// The fields of `having` that `lacking` has neither declared nor withheld, without those inside
/// them.
std::vector<FieldPath> only_in(const FieldChoice& having, const FieldChoice& lacking) {
  const auto& known = lacking.derivation.declared;
  std::vector<FieldPath> paths;
  for (const auto& [path, type] : having.derivation.declared) {
    const bool is_outermost = path.size() == 1 || known.contains({path.begin(), path.end() - 1});
    if (is_outermost && !known.contains(path) && !lacking.withholds(path)) paths.push_back(path);
  }
  return paths;
}

void compare(const StreamId& stream, const FieldChoice& before, const FieldChoice& now,
             std::vector<SchemaChange>& changes) {
  const auto& old_types = before.derivation.declared;
  const auto& new_types = now.derivation.declared;
  for (const FieldPath& path : only_in(now, before)) {
    changes.push_back({stream, Kind::added, path, "", new_types.at(path)});
  }
  for (const FieldPath& path : only_in(before, now)) {
    changes.push_back({stream, Kind::gone, path, old_types.at(path), ""});
  }
  for (const auto& [path, type] : new_types) {
    const auto old = old_types.find(path);
    if (old == old_types.end() || old->second == type || old->second.empty() || type.empty())
      continue;
    changes.push_back({stream, Kind::retyped, path, old->second, type});
  }
}

}  // namespace

std::string SchemaChange::describe() const {
  switch (kind) {
    case Kind::added: return fmt::format("'{}' is new", dotted(field));
    case Kind::gone: return fmt::format("'{}' is gone", dotted(field));
    case Kind::retyped: return fmt::format("'{}' changed from {} to {}", dotted(field), from, to);
    default: return "the stream is new";
  }
}

Json SchemaChange::to_json() const {
  return Json::object({{"stream", stream.label()},
                       {"change", kind_names[kind]},
                       {"field", unless_empty(dotted(field))},
                       {"from", unless_empty(from)},
                       {"to", unless_empty(to)}});
}

std::map<FieldPath, std::string> declared_fields(const Field& record, const FieldFilter& filter) {
  std::map<FieldPath, std::string> fields;
  FieldPath path;
  add_fields(record, path, filter, fields);
  return fields;
}

std::vector<SchemaChange> find_schema_changes(const SyncPlan& plan, const Inspection& stored) {
  std::map<StreamId, const Inspection::Stream*> written;
  for (const Inspection::Stream& stream : stored.streams) {
    if (stream.state_version > 0 || !stream.fields.is_null()) written[stream.id] = &stream;
  }
  const bool has_run = std::ranges::any_of(
      plan.streams(), [&](const PlannedStream& stream) { return written.contains(stream.id()); });
  std::vector<SchemaChange> changes;
  for (const PlannedStream& stream : plan.streams()) {
    const auto found = written.find(stream.id());
    if (found == written.end()) {
      if (has_run && !stream.is_named) changes.push_back({stream.id(), Kind::new_stream});
      continue;
    }
    const FieldChoice before = FieldChoice::from_json(found->second->fields);
    if (before.derivation.declared.empty()) continue;
    const StreamOptions& options = stream.for_destination.options;
    const FieldChoice now{.withheld = {options.withheld.begin(), options.withheld.end()},
                          .derivation = options.derivation};
    compare(stream.id(), before, now, changes);
  }
  return changes;
}

}  // namespace culvert::orchestrator
