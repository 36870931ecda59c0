#include "orchestrator/plan/field_names.hpp"

#include <algorithm>
#include <map>

#include "orchestrator/transform/field_filter.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

struct DeclaredStream {
  StreamId id;
  Field record;
};

using Streams = std::vector<const DeclaredStream*>;

std::set<FieldPath> hashed_in_source(const FieldChoice& choice) {
  std::set<FieldPath> paths;
  for (const FieldPath& path : choice.hashed) paths.insert(choice.derivation.source_path(path));
  return paths;
}

/// Whether earlier runs filtered the field `name`, and it has since been dropped. If another field
/// has come in its place, it may only have been renamed, and that one would now be let through.
bool was_dropped(const std::string& name, const Streams& streams, const EarlierChoices& earlier) {
  const auto has_name = [&](const std::set<FieldPath>& paths) {
    return std::ranges::any_of(paths, [&](const FieldPath& path) {
      return dotted(path) == name || (is_glob(name) && matches_field(name, path));
    });
  };
  bool filtered = false;
  for (const auto& [id, choice] : earlier ? earlier() : std::map<StreamId, FieldChoice>()) {
    const auto stream = std::ranges::find(streams, id, &DeclaredStream::id);
    if (stream == streams.end() ||
        !(has_name(choice.withheld) || has_name(hashed_in_source(choice))))
      continue;
    filtered = true;
    if (has_name(choice.absent)) continue;
    for (const FieldPath& path : (*stream)->record.paths()) {
      const bool is_known =
          choice.fields.contains(path) || choice.derivation.declared.contains(path);
      if (!is_known && !choice.withholds(path)) return false;
    }
  }
  return filtered;
}

void require_field(const StreamEntry& entry, const Streams& streams, std::string_view setting,
                   const std::string& name, const EarlierChoices& earlier) {
  // Where a schema declares nothing, a key or cursor has to be taken on trust.
  const bool trusted = setting == "key" || setting == "cursor";
  const bool takes_globs = setting == "exclude" || setting == "columns";
  std::vector<std::string> known;
  for (const DeclaredStream* stream : streams) {
    if (!(takes_globs ? match_fields(stream->record, name) : find_fields(stream->record, name))
             .empty())
      return;
    if (trusted && stream->record.children.empty()) return;
  }
  if ((setting == "exclude" || setting == "hash") && was_dropped(name, streams, earlier)) return;
  for (const DeclaredStream* stream : streams) {
    for (const FieldPath& path : stream->record.paths()) known.push_back(dotted(path));
  }
  const std::string subject = streams.size() == 1
                                  ? fmt::format("stream '{}' has no field", streams[0]->id.label())
                                  : "none of the streams has a field";
  throw entry_error(
      entry, fmt::format("{}: {} '{}'.{}", setting, subject, name, did_you_mean(name, known)));
}

/// A list may name both "ssn" and "SSN", of which a source that ignores case makes one field.
bool repeats_in_another_case(const std::string& name, const std::vector<std::string>& names,
                             const Streams& streams) {
  return std::ranges::any_of(names, [&](const std::string& other) {
    return other != name && fold_case(other) == fold_case(name) &&
           std::ranges::any_of(streams, [&](const DeclaredStream* stream) {
             return !find_fields(stream->record, other).empty();
           });
  });
}

void require_fields(const StreamEntry& entry, const Streams& streams,
                    const EarlierChoices& earlier) {
  const StreamSettings& settings = entry.settings;
  const auto require = [&](const char* setting, const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (!repeats_in_another_case(name, names, streams)) {
        require_field(entry, streams, setting, name, earlier);
      }
    }
  };
  if (settings.cursor) require("cursor", {*settings.cursor});
  if (settings.key) require("key", *settings.key);
  if (settings.columns) require("columns", *settings.columns);
  require("exclude", settings.exclude);
  require("hash", settings.hash);
  for (const Json::Member& each : settings.filter.members()) require("filter", {each.first});
  for (const Json::Member& each : settings.rename.members()) require("rename", {each.first});
  for (const Json::Member& each : settings.types.members()) {
    if (!settings.add.contains(each.first)) require("types", {each.first});
  }
}

}  // namespace

std::vector<FieldPath> find_fields(const Field& record, const std::string& name) {
  std::vector<FieldPath> found;
  for (const Field& field : record.children) {
    if (field.name == name) {
      found.insert(found.begin(), FieldPath{name});
    } else if (name.starts_with(field.name) && name[field.name.size()] == '.') {
      for (FieldPath& path : find_fields(field, name.substr(field.name.size() + 1))) {
        path.insert(path.begin(), field.name);
        found.push_back(std::move(path));
      }
    }
  }
  return found;
}

std::vector<FieldPath> find_fields(const Field& record, const std::vector<std::string>& names) {
  std::vector<FieldPath> found;
  for (const std::string& name : names) {
    for (FieldPath& path : find_fields(record, name)) found.push_back(std::move(path));
  }
  return found;
}

std::vector<FieldPath> match_fields(const Field& record, const std::string& name) {
  std::vector<FieldPath> found = find_fields(record, name);
  if (!found.empty() || !is_glob(name)) return found;
  for (const FieldPath& path : record.paths()) {
    if (matches_field(name, path)) found.push_back(path);
  }
  return found;
}

std::string dotted(const FieldPath& path) { return join(path, "."); }

std::vector<std::string> dotted_each(const std::vector<FieldPath>& paths) {
  std::vector<std::string> names;
  for (const FieldPath& path : paths) names.push_back(dotted(path));
  return names;
}

std::string dotted(const std::vector<FieldPath>& paths) { return join(dotted_each(paths), ", "); }

void require_known_fields(const std::vector<SelectedStream>& streams,
                          const EarlierChoices& earlier) {
  std::vector<DeclaredStream> declared;
  declared.reserve(streams.size());
  std::map<const StreamEntry*, Streams> by_entry;
  for (const SelectedStream& selected : streams) {
    declared.push_back({selected.stream->id, parse_schema(selected.stream->json_schema)});
    for (const StreamEntry* entry : selected.entries) by_entry[entry].push_back(&declared.back());
  }
  for (const auto& [entry, its_streams] : by_entry) require_fields(*entry, its_streams, earlier);
}

}  // namespace culvert::orchestrator
