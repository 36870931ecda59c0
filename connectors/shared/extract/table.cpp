#include "connectors/shared/extract/table.hpp"

#include <algorithm>

#include "protocol/json_string.hpp"
#include "protocol/text.hpp"

namespace culvert::extract {

const SourceColumn* Table::column(std::string_view name) const {
  const auto found = std::ranges::find(columns, name, &SourceColumn::name);
  return found == columns.end() ? nullptr : &*found;
}

std::vector<std::string> Table::column_names() const {
  std::vector<std::string> names;
  for (const SourceColumn& each : columns) names.push_back(each.name);
  return names;
}

Stream Table::to_stream() const {
  Json properties = Json::object();
  for (const SourceColumn& each : columns)
    properties.members().emplace_back(each.name, each.schema);
  Stream stream{.id = id,
                .json_schema = Json::object({{"type", "object"}, {"properties", properties}}),
                .supports_incremental = true,
                .hints = hints};
  if (std::ranges::all_of(key, [&](const std::string& name) { return column(name) != nullptr; })) {
    for (const std::string& name : key) stream.primary_key.push_back({name});
  }
  return stream;
}

void Table::narrow_to(const ConfiguredStream& stream) {
  if (!hints.problem.empty()) throw Error(ErrorKind::configuration, "{}", hints.problem);
  if (stream.incremental() && !hints.incremental_problem.empty()) {
    throw Error(ErrorKind::configuration, "{}", hints.incremental_problem);
  }
  selection = stream.options.selection;
  if (stream.incremental()) selection = {selection.sql, selection.where};
  if (!selection.to_json().is_null()) estimated_rows.reset();
  const Json& properties = stream.stream.json_schema["properties"];
  if (!properties.is_object()) return;
  std::erase_if(columns, [&](const SourceColumn& each) {
    const bool is_cursor = stream.incremental() && stream.cursor == FieldPath{each.name};
    return !is_cursor && !properties.contains(each.name);
  });
}

Json binary_schema() {
  Json schema = schema_of(ValueType::text).set("contentEncoding", "base64");
  set_logical_type(schema, {ValueType::text, LogicalType::Form::bytes});
  return schema;
}

std::string member_prefix(std::string_view name) {
  std::string prefix = ",";
  append_json_string(prefix, name);
  return prefix += ':';
}

Json as_database_spec(Json spec) {
  spec.at("connectionSpecification").at("properties").set("queries", Json::parse(R"({
    "type": "object", "additionalProperties": {"type": "string"},
    "description": "More streams: a SELECT for each name. A stream's `sql:` sets it."
  })"));
  Capabilities{.jobs = true, .queries = true}.add_to(spec);
  return spec;
}

Error missing_table_error() {
  return {ErrorKind::configuration,
          "the source has no such table or view. `culvert discover` lists those that it has"};
}

}  // namespace culvert::extract
