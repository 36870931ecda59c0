#include "protocol/catalog.hpp"

#include <algorithm>
#include <set>

#include "protocol/enum_names.hpp"
#include "protocol/error.hpp"

namespace culvert {
namespace {

constexpr EnumNames<SyncMode, 2> sync_modes{{"full_refresh", "incremental"}};
constexpr EnumNames<DestinationSyncMode, 3> destination_sync_modes{
    {"overwrite", "append", "append_dedup"}};
constexpr EnumNames<LoadMode, 5> load_modes{
    {"replace", "append", "upsert", "history", "snapshot_history"}};

void require_new_name(const StreamId& id, std::set<StreamId>& seen, ErrorKind kind) {
  if (id.name.empty()) throw Error(kind, "the catalog has a stream without a \"name\"");
  if (!seen.insert(id).second) throw Error(kind, "the catalog lists '{}' twice", id.label());
}

}  // namespace

std::string_view to_string(SyncMode mode) { return sync_modes[mode]; }
std::string_view to_string(DestinationSyncMode mode) { return destination_sync_modes[mode]; }
std::string_view to_string(LoadMode mode) { return load_modes[mode]; }
std::optional<SyncMode> parse_sync_mode(std::string_view name) { return sync_modes.find(name); }
std::optional<LoadMode> parse_load_mode(std::string_view name) { return load_modes.find(name); }

Stream Stream::from_json(const Json& json) {
  const std::vector<std::string> modes = json["supported_sync_modes"].texts();
  Stream stream{.id = StreamId::from_json(json),
                .json_schema = json["json_schema"],
                .supports_incremental = std::ranges::count(modes, "incremental") > 0,
                .source_defined_cursor = json["source_defined_cursor"].boolean(),
                .default_cursor = json["default_cursor_field"].texts(),
                .primary_key = paths_from_json(json["source_defined_primary_key"]),
                .hints = StreamHints::from_json(json[extension_key]),
                .original = json};
  stream.original.erase("json_schema");
  return stream;
}

Json Stream::to_json() const {
  Json json = original;
  json.merge(id.to_json());
  json.set("json_schema", json_schema.is_null() ? Json::object() : json_schema);
  if (json["supported_sync_modes"].items().empty()) {
    Json& modes = json.at("supported_sync_modes") = Json::array({"full_refresh"});
    if (supports_incremental) modes.push_back("incremental");
  }
  if (source_defined_cursor) json.set("source_defined_cursor", true);
  if (!default_cursor.empty()) json.set("default_cursor_field", default_cursor);
  if (!primary_key.empty()) json.set("source_defined_primary_key", paths_to_json(primary_key));
  if (const Json extension = hints.to_json(); !extension.members().empty()) {
    json.at(extension_key).merge(extension);
  }
  return json;
}

Catalog Catalog::from_json(const Json& json) {
  if (!json["streams"].is_array()) {
    throw Error(ErrorKind::protocol, "the catalog needs a \"streams\" array");
  }
  Catalog catalog;
  std::set<StreamId> seen;
  for (const Json& item : json["streams"].items()) {
    catalog.streams.push_back(Stream::from_json(item));
    require_new_name(catalog.streams.back().id, seen, ErrorKind::protocol);
  }
  return catalog;
}

Json Catalog::to_json() const {
  Json json = Json::object({{"streams", Json::array()}});
  for (const Stream& stream : streams) json.at("streams").push_back(stream.to_json());
  return json;
}

LoadMode ConfiguredStream::load_mode() const {
  switch (destination_sync_mode) {
    case DestinationSyncMode::overwrite: return LoadMode::replace;
    case DestinationSyncMode::append: return truncates() ? LoadMode::replace : LoadMode::append;
    case DestinationSyncMode::append_dedup: break;
  }
  if (!options.history) return LoadMode::upsert;
  return incremental() ? LoadMode::history : LoadMode::snapshot_history;
}

bool ConfiguredStream::reads_log() const {
  // Files may hold a log's records, but a full read of them gives every version.
  return incremental() && !stream.hints.takes_cursor &&
         std::ranges::any_of(stream.json_schema["properties"].members(),
                             [](const auto& field) { return field.first.starts_with(cdc_prefix); });
}

void ConfiguredStream::drop_unread_fields() {
  if (!stream.json_schema["properties"].is_object()) return;
  Json& properties = stream.json_schema.at("properties");
  const bool by_own_field = !cursor.empty() && !is_incremental_only(properties[cursor[0]]);
  // Under a cursor from the rows, they would make a new version of a row that is delivered again.
  const bool orders_versions = stream.hints.takes_cursor && by_own_field &&
                               cursor != stream.default_cursor &&
                               destination_sync_mode == DestinationSyncMode::append_dedup;
  if (incremental() && !orders_versions) return;
  if (!by_own_field) cursor.clear();
  std::erase_if(properties.members(), [&](const Json::Member& field) {
    const bool in_key =
        incremental() && std::ranges::count(primary_key, FieldPath{field.first}) > 0;
    return is_incremental_only(field.second) && !in_key;
  });
}

ConfiguredStream ConfiguredStream::from_json(const Json& json) {
  const Stream stream = Stream::from_json(json["stream"]);
  const auto read = sync_modes.find(json["sync_mode"].text());
  const auto write = destination_sync_modes.find(json["destination_sync_mode"].text());
  if (!read || !write) {
    throw Error(ErrorKind::configuration,
                "each entry of a configured catalog needs a \"stream\", a \"sync_mode\" "
                "(full_refresh or incremental) and a \"destination_sync_mode\" (overwrite, append "
                "or append_dedup)");
  }
  ConfiguredStream result{
      .stream = stream,
      .sync_mode = *read,
      .destination_sync_mode = *write,
      .cursor = json["cursor_field"].texts(),
      .primary_key = paths_from_json(json["primary_key"]),
      .generation_id = json["generation_id"].integer().value_or(0),
      .minimum_generation_id = json["minimum_generation_id"].integer().value_or(0),
      .sync_id = json["sync_id"].integer().value_or(0),
      .options = StreamOptions::from_json(json[extension_key])};
  // The default cursor of a full refresh may be a field that was dropped on the way here.
  const FieldPath& cursor = stream.default_cursor;
  const bool declared = !cursor.empty() && stream.json_schema["properties"].contains(cursor[0]);
  if (result.cursor.empty() && (result.incremental() || declared)) result.cursor = cursor;
  if (result.primary_key.empty()) result.primary_key = stream.primary_key;
  result.drop_unread_fields();
  return result;
}

Json ConfiguredStream::to_json() const {
  ConfiguredStream read = *this;
  read.drop_unread_fields();
  return Json::object({{"stream", read.stream.to_json()},
                       {"sync_mode", to_string(sync_mode)},
                       {"destination_sync_mode", to_string(destination_sync_mode)},
                       {"cursor_field", read.cursor},
                       {"primary_key", paths_to_json(primary_key)},
                       {"generation_id", generation_id},
                       {"minimum_generation_id", minimum_generation_id},
                       {"sync_id", sync_id},
                       {std::string(extension_key), options.to_json()}});
}

const ConfiguredStream* ConfiguredCatalog::find(const StreamId& id) const {
  const auto found = std::ranges::find(streams, id, &ConfiguredStream::id);
  return found == streams.end() ? nullptr : &*found;
}

ConfiguredCatalog ConfiguredCatalog::from_json(const Json& json) {
  if (!json["streams"].is_array()) {
    throw Error(ErrorKind::configuration, "the configured catalog needs a \"streams\" array");
  }
  ConfiguredCatalog catalog{.options = RunOptions::from_json(json[extension_key])};
  std::set<StreamId> seen;
  for (const Json& item : json["streams"].items()) {
    catalog.streams.push_back(ConfiguredStream::from_json(item));
    require_new_name(catalog.streams.back().id(), seen, ErrorKind::configuration);
  }
  return catalog;
}

Json ConfiguredCatalog::to_json() const {
  Json json = Json::object({{"streams", Json::array()}});
  for (const ConfiguredStream& stream : streams) json.at("streams").push_back(stream.to_json());
  return json.set(extension_key, options.to_json());
}

}  // namespace culvert
