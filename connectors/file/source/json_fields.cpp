#include "connectors/file/source/json_fields.hpp"

#include <algorithm>

#include "connectors/file/text/type_wrappers.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

/// With fewer, rare keys may as well be optional fields.
constexpr std::size_t min_ids_of_objects = 10;
constexpr std::size_t min_ids_of_values = 50;

bool have_digits(const std::vector<JsonNode>& members) {
  return std::ranges::all_of(
      members, [](const JsonNode& member) { return std::ranges::any_of(member.name, is_digit); });
}

/// Whether all are objects, and share a field.
bool are_alike(const std::vector<JsonNode>& members) {
  return !members.empty() && std::ranges::any_of(members[0].members, [&](const JsonNode& field) {
    return std::ranges::all_of(
        members, [&](const JsonNode& member) { return member.indexes.contains(field.name); });
  });
}

/// Whether the objects at this place have many keys between them, and each has only a few.
bool has_ids_for_keys(const JsonNode& node) {
  std::int64_t occurrences = 0;
  for (const JsonNode& member : node.members) occurrences += member.occurrences;
  if (occurrences * 4 > node.objects * std::ssize(node.members)) return false;
  const bool digits = have_digits(node.members);
  // Words that come again and again are more likely kinds, such as those of an event.
  if (!digits && occurrences > 2 * std::ssize(node.members)) return false;
  return (node.members.size() >= min_ids_of_objects && are_alike(node.members)) ||
         (node.members.size() >= min_ids_of_values && digits);
}

/// In a file that is one object: the path to what looks like its records, or nothing.
std::string find_records(const JsonNode& node) {
  if (node.members.size() >= (have_digits(node.members) ? 2 : 4) && are_alike(node.members))
    return "*";
  for (const JsonNode& member : node.members) {
    if (!member.items.empty() &&
        (member.items[0].seen & (JsonNode::object | JsonNode::array)) != 0) {
      return member.name;
    }
  }
  for (const JsonNode& member : node.members) {
    if (const std::string path = find_records(member); !path.empty())
      return member.name + "." + path;
  }
  return "";
}

class FieldJudge {
 public:
  FieldJudge(const Settings& settings, const StoredFields& stored, Warnings& warnings)
      : settings_(settings), stored_(stored), warnings_(warnings) {}

  /// `node` is at `path`, and is changed to what its schema is to say.
  void judge(JsonNode& node, FieldPath path) {
    const std::string dotted = join(path, ".");
    const auto declared = settings_.types.find(dotted);
    if (declared != settings_.types.end() &&
        (path.size() == 1 || declared->second == ValueType::json)) {
      used_types.insert(dotted);
      node.forget_members();
      node.items.clear();
      return;
    }
    if (has_ids_for_keys(node)) judge_map(node, path, dotted);
    for (JsonNode& item : node.items) judge(item, path);
    for (std::size_t i = 0; i < node.members.size(); ++i) {
      JsonNode& member = node.members[i];
      if (is_type_wrapper(member.name)) note_wrapper(dotted, member.name);
      if (member.first_spelling != i && !node.together.contains(fold_case(member.name))) {
        warnings_.add(WarningCode::split_column,
                      "'{}' has the keys '{}' and '{}', which differ only in case and become two "
                      "columns. Spell them alike in the files",
                      dotted, node.members[member.first_spelling].name, member.name);
      }
      path.push_back(member.name);
      judge(member, path);
      path.pop_back();
    }
  }

  std::set<std::string> used_types;

 private:
  void judge_map(JsonNode& node, const FieldPath& path, const std::string& dotted) {
    const bool keeps_tables = stored_.has_child_table(path);
    warnings_.add(
        WarningCode::file_layout,
        "the keys of '{0}' look like ids, {1}. To settle that, set `types: {{{3}: json}}`{2}; "
        "for a row of each id, read it with `records_path: {4}`",
        dotted,
        keeps_tables ? "and each gets a column, as in its stored table" : "so it stays JSON",
        keeps_tables ? ", after which its child tables are no longer filled" : "",
        Json(dotted).dump(), Json(path_to(dotted + ".*")).dump());
    if (!keeps_tables) node.forget_members();
  }

  void note_wrapper(const std::string& dotted, const std::string& wrapper) {
    if (settings_.unwrap || std::exchange(noted_wrapper_, true)) return;
    warnings_.add(
        WarningCode::file_layout,
        "'{}' is wrapped in MongoDB's {}, and was read as an object. Set `unwrap` to true "
        "for plain values, or to false",
        dotted, wrapper);
  }

  std::string path_to(const std::string& steps) const {
    const std::vector<std::string>& above = settings_.json.records_path;
    return above.empty() ? steps : join(above, ".") + "." + steps;
  }

  const Settings& settings_;
  const StoredFields& stored_;
  Warnings& warnings_;
  bool noted_wrapper_ = false;
};

void warn_of_other_records(const JsonNode& records, const Settings& settings,
                           const std::string& label, Warnings& warnings) {
  const std::string above = join(settings.json.records_path, ".");
  std::string path = records.objects == 1        ? find_records(records)
                     : has_ids_for_keys(records) ? "*"
                                                 : "";
  // Whoever has set a path to one object has seen its arrays.
  if (path.empty() || (!above.empty() && path != "*")) return;
  if (settings.types.contains(path.substr(0, path.find('.')))) return;
  const bool by_id = path.ends_with('*');
  if (!above.empty()) path = above + "." + path;
  if (by_id) {
    warnings.add(WarningCode::file_layout,
                 "{} has keys that look like ids, and each became a column. For a row of each, set "
                 "`records_path: {}`",
                 label, Json(path).dump());
  } else {
    warnings.add(WarningCode::file_layout,
                 "{0} is one object, and so one record. If its records are the items of '{1}', set "
                 "`records_path: {1}`",
                 label, path);
  }
}

}  // namespace

Aliases json_aliases(const JsonNode& records, const StoredFields& stored, Warnings& warnings) {
  std::vector<std::string> names;
  for (const JsonNode& member : records.members) names.push_back(member.name);
  return find_aliases(names, records.together, stored, warnings);
}

Json json_properties(const JsonNode& records, const Aliases& aliases, const Settings& settings,
                     const StoredFields& stored, const std::string& label, Warnings& warnings) {
  warn_of_other_records(records, settings, label, warnings);
  JsonNode merged;
  for (const JsonNode& member : records.members) {
    const std::string name(column_of(member.name, aliases));
    const auto found = merged.indexes.find(name);
    (found == merged.indexes.end() ? merged.add_member({.name = name})
                                   : merged.members[found->second])
        .merge(member);
  }
  FieldJudge judge(settings, stored, warnings);
  Json properties = Json::object();
  for (JsonNode& field : merged.members) {
    judge.judge(field, {field.name});
    // As JSON, the stored texts would get quotes.
    const bool stays_text = field.scalar_types().size() > 1 &&
                            stored.type_of(field.name) == ValueType::text &&
                            (field.seen & (JsonNode::object | JsonNode::array)) == 0;
    Json& schema =
        properties.members()
            .emplace_back(field.name, stays_text ? schema_of(ValueType::text) : field.schema())
            .second;
    // In a column that was made for the wrappers, the plain values would be JSON.
    if (settings.json.unwrap && stored.type_of(field.name) == ValueType::json) set_firm(schema);
  }
  for (const auto& [name, type] : settings.types) {
    const std::string_view column = column_of(name, aliases);
    if (properties.contains(column)) {
      set_firm(properties.at(column) = schema_of(type));
    } else if (!judge.used_types.contains(name) && !properties.members().empty()) {
      throw unknown_column_error(name, properties);
    }
  }
  return properties;
}

}  // namespace culvert::file
