#include "connectors/file/source/selection.hpp"

#include "connectors/file/source/survey.hpp"
#include "protocol/json_string.hpp"

namespace culvert::file {

Selection::Selection(const ConfiguredStream& stream) {
  const Json& schema = stream.stream.json_schema;
  const Json& properties = schema["properties"];
  std::int64_t own_fields = 0;
  for (const Field& field : parse_schema(schema).children) {
    const Json& field_schema = properties[field.name];
    if (is_added(field_schema)) continue;
    fields_[field.name] = {field.type, recorded_format(field_schema, field.type)};
    names_.insert(field.name);
    if (!is_incremental_only(field_schema)) ++own_fields;
  }
  for (const FieldPath& path : stream.options.withheld) {
    if (path.size() == 1) left_out_.insert(path[0]);
  }
  const std::optional<SurveyNote> note = SurveyNote::from_schema(schema);
  if (note) aliases_ = note->aliases;
  open_ = note ? own_fields >= note->fields : names_.empty();
  if (!stream.incremental()) return;

  const auto adds = [&](std::string_view name) {
    const bool declared = names_.contains(name);
    // It takes the place of a field of the same name in the file.
    if (declared && !is_incremental_only(properties[name])) return left_out_.emplace(name).second;
    return !left_out_.contains(name) && (declared || !note);
  };
  adds_url_ = adds(url_field);
  adds_modified_ = adds(modified_field);
}

bool Selection::wants(std::string_view name) const {
  return (open_ || names_.contains(name)) && !left_out_.contains(name);
}

bool Selection::expects(std::string_view name) const {
  return names_.contains(name) || left_out_.contains(name);
}

std::string Selection::origin_members(const SourceFile& file, const FilePart& part) const {
  std::string members = file.added_members;
  if (adds_url_) append_json_string(members += fmt::format(",\"{}\":", url_field), part.name);
  if (adds_modified_) {
    // Databases keep microseconds.
    const Temporal since_epoch{0, file.modified_nanos / 1000 * 1000};
    members += fmt::format(",\"{}\":\"{}\"", modified_field, to_string(since_epoch.in_utc()));
  }
  return members;
}

}  // namespace culvert::file
