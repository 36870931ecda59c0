#include "protocol/singer/tap_catalog.hpp"

#include <algorithm>

#include "protocol/error.hpp"
#include "protocol/singer/deletes.hpp"
#include "protocol/singer/schemas.hpp"

namespace culvert::singer {
namespace {

std::string tap_stream_id(const Json& entry) {
  return entry["tap_stream_id"].optional_text().value_or(entry["stream"].text());
}

const Json& metadata_of(const Json& entry, const FieldPath& breadcrumb = {}) {
  static const Json none;
  for (const Json& item : entry["metadata"].items()) {
    if (item["breadcrumb"].texts() == breadcrumb) return item["metadata"];
  }
  return none;
}

Json& metadata_at(Json& entry, const FieldPath& breadcrumb = {}) {
  Json& all = entry.at("metadata");
  for (Json& item : all.items()) {
    if (item["breadcrumb"].texts() == breadcrumb) return item.at("metadata");
  }
  all.push_back(Json::object({{"breadcrumb", breadcrumb}}));
  return all.items().back().at("metadata");
}

/// Older taps write in the entry what newer ones write in its metadata.
std::string setting(const Json& entry, std::string_view metadata_key, std::string_view entry_key) {
  const std::string& value = metadata_of(entry)[metadata_key].text();
  return value.empty() ? entry[entry_key].text() : value;
}

std::string forced_method(const Json& entry) {
  const Json& forced = metadata_of(entry)["forced-replication-method"];
  return forced.is_object() ? forced["replication-method"].text() : forced.text();
}

bool reads_a_log(const Json& entry) {
  return forced_method(entry) == "LOG_BASED" ||
         setting(entry, "replication-method", "replication_method") == "LOG_BASED";
}

/// Database taps call a table "schema-table"; its parts make a namespace and a name.
StreamId natural_id(const Json& entry) {
  const std::string& space = metadata_of(entry)["schema-name"].text();
  const std::string& table = entry["table_name"].text();
  if (!space.empty() && !table.empty()) return {table, space};
  return {entry["stream"].optional_text().value_or(tap_stream_id(entry))};
}

std::vector<FieldPath> key_of(const Json& entry) {
  const Json& metadata = metadata_of(entry);
  for (const Json* key : {&metadata["table-key-properties"], &metadata["view-key-properties"]}) {
    if (!key->items().empty()) return paths_from_json(*key);
  }
  return paths_from_json(entry["key_properties"]);
}

void describe_replication(const Json& entry, Stream& stream) {
  stream.supports_incremental = forced_method(entry) != "FULL_TABLE";
  if (reads_a_log(entry)) {
    stream.source_defined_cursor = true;
    return;
  }
  std::vector<std::string> cursors = metadata_of(entry)["valid-replication-keys"].texts();
  const std::string preset = setting(entry, "replication-key", "replication_key");
  const bool fixed = forced_method(entry) == "INCREMENTAL" && cursors.size() <= 1;
  if (!preset.empty()) cursors = {preset};
  if (cursors.size() == 1 && stream.json_schema["properties"].contains(cursors[0])) {
    stream.default_cursor = cursors;
  }
  stream.source_defined_cursor = fixed;
}

void select_fields(Json& entry, const ConfiguredStream& chosen) {
  const Json properties = entry["schema"]["properties"];
  for (const auto& [name, schema] : properties.members()) {
    const bool selected =
        name == sdc_deleted_at || chosen.stream.json_schema["properties"].contains(name);
    metadata_at(entry, {"properties", name}).set("selected", selected);
  }
}

void choose_replication(Json& entry, const ConfiguredStream& chosen) {
  const bool by_cursor = chosen.incremental() && !reads_a_log(entry);
  const char* method = by_cursor              ? "INCREMENTAL"
                       : chosen.incremental() ? "LOG_BASED"
                                              : "FULL_TABLE";
  // A tap that knows one way only still reads everything when it has no bookmark.
  if (chosen.incremental() || forced_method(entry) != "INCREMENTAL") {
    entry.set("replication_method", method);
    metadata_at(entry).set("replication-method", method);
  }
  if (!by_cursor || chosen.cursor.empty()) return;
  if (chosen.cursor.size() > 1) {
    throw Error(ErrorKind::configuration,
                "stream '{}': a Singer tap's cursor must be a top-level field",
                chosen.id().label());
  }
  entry.set("replication_key", chosen.cursor[0]);
  metadata_at(entry).set("replication-key", chosen.cursor[0]);
}

}  // namespace

TapCatalog::TapCatalog(const Json& discovery) {
  if (!discovery["streams"].is_array()) {
    throw Error(ErrorKind::protocol, "the tap's catalog needs a \"streams\" array");
  }
  for (const Json& json : discovery["streams"].items()) add(json);

  // No namesake keeps the short name, or the order of discovery would decide which does.
  std::vector<StreamId> ids;
  for (const Entry& entry : entries_) ids.push_back(entry.id);
  for (Entry& entry : entries_) {
    if (std::ranges::count(ids, entry.id) > 1) entry.id = {tap_stream_id(entry.json)};
  }
}

void TapCatalog::add(const Json& json) {
  if (tap_stream_id(json).empty()) {
    throw Error(ErrorKind::protocol, R"(the tap has a stream with no "tap_stream_id" or "stream")");
  }
  entries_.push_back({natural_id(json), json, from_tap_schema(json["schema"])});
}

void TapCatalog::add_metadata(const std::function<Json(const StreamId&)>& metadata_for) {
  for (Entry& entry : entries_) {
    const Json more = metadata_for(entry.id);
    if (!more.is_null()) metadata_at(entry.json).merge(more);
  }
}

Catalog TapCatalog::catalog() const {
  Catalog catalog;
  for (const Entry& entry : entries_) {
    Stream stream{.id = entry.id, .json_schema = entry.schema, .primary_key = key_of(entry.json)};
    Json& properties = stream.json_schema.at("properties");
    if (!properties.is_object()) properties = Json::object();
    std::erase_if(properties.members(), [&](const Json::Member& field) {
      return metadata_of(entry.json, {"properties", field.first})["inclusion"] == "unsupported";
    });
    if (properties.contains(sdc_deleted_at)) {
      properties.set(cdc_deleted_at, schema_of(ValueType::timestamp_tz));
    }
    describe_replication(entry.json, stream);
    const Json& metadata = metadata_of(entry.json);
    stream.hints.named_only = metadata["is-view"].boolean();
    if (metadata["inclusion"] == "unsupported") {
      stream.hints.named_only = true;
      stream.hints.problem = "the tap marks it as unsupported";
    }
    catalog.streams.push_back(std::move(stream));
  }
  return catalog;
}

Json TapCatalog::selection(const ConfiguredCatalog& chosen) const {
  Json streams = Json::array();
  for (const Entry& entry : entries_) {
    if (!entry.discovered) continue;
    const ConfiguredStream* stream = chosen.find(entry.id);
    Json json = entry.json;
    metadata_at(json).set("selected", stream != nullptr);
    json.at("schema").set("selected", stream != nullptr);
    if (stream != nullptr) {
      select_fields(json, *stream);
      choose_replication(json, *stream);
    }
    streams.push_back(std::move(json));
  }
  return Json::object({{"streams", std::move(streams)}});
}

std::optional<StreamId> TapCatalog::find(std::string_view name) const {
  for (const Entry& entry : entries_) {
    if (tap_stream_id(entry.json) == name) return entry.id;
  }
  const Entry* found = nullptr;
  for (const Entry& entry : entries_) {
    if (entry.json["stream"].text() != name) continue;
    if (found != nullptr && found->chosen && entry.chosen) {
      throw Error(ErrorKind::configuration,
                  "the tap calls both '{}' and '{}' \"{}\" in its messages. Sync them in separate "
                  "connections",
                  found->id.label(), entry.id.label(), name);
    }
    if (found == nullptr || entry.chosen) found = &entry;
  }
  return found != nullptr ? std::optional(found->id) : std::nullopt;
}

void TapCatalog::prefer(const ConfiguredCatalog& chosen) {
  for (Entry& entry : entries_) entry.chosen = chosen.find(entry.id) != nullptr;
}

std::string TapCatalog::unique_name(const StreamId& stream) const {
  return tap_stream_id(std::ranges::find(entries_, stream, &Entry::id)->json);
}

bool TapCatalog::was_discovered(const StreamId& stream) const {
  return std::ranges::find(entries_, stream, &Entry::id)->discovered;
}

bool TapCatalog::learn(const Json& schema_message) {
  const std::string& name = schema_message["stream"].text();
  if (name.empty() || !schema_message["schema"].is_object()) {
    throw Error(ErrorKind::protocol, R"(a SCHEMA is broken: it needs a "stream" and a "schema")");
  }
  if (const auto id = find(name)) {
    Entry& entry = *std::ranges::find(entries_, *id, &Entry::id);
    return extend_schema(entry.schema, from_tap_schema(schema_message["schema"]));
  }
  Json json = Json::object({{"tap_stream_id", name},
                            {"stream", name},
                            {"schema", schema_message["schema"]},
                            {"key_properties", schema_message["key_properties"]}});
  metadata_at(json).set("valid-replication-keys", schema_message["bookmark_properties"].texts());
  add(json);
  entries_.back().discovered = false;
  return true;
}

}  // namespace culvert::singer
