#include "protocol/load_settings.hpp"

#include <algorithm>

#include "protocol/text.hpp"

namespace culvert {
namespace {

std::string describe(const std::set<FieldPath>& paths) {
  std::vector<std::string> names;
  for (const FieldPath& path : paths) names.push_back(join(path, "."));
  return "[" + join(names, ", ") + "]";
}

/// In the words of a connection file.
std::string describe_mode(const LoadSettings& settings) {
  const char* write = keeps_history(settings.mode)        ? "dedup_history"
                      : settings.mode == LoadMode::append ? "append"
                                                          : "overwrite";
  return fmt::format("{} and {}", settings.incremental ? "incremental" : "full_refresh", write);
}

std::string changed(std::string_view setting, std::string_view from, std::string_view to) {
  return fmt::format("its {} changed from {} to {}", setting, from, to);
}

}  // namespace

std::vector<FieldPath> version_order(const Field& schema, const FieldPath& cursor) {
  const std::vector<std::vector<FieldPath>> log_positions{
      {{"_ab_cdc_cursor"}}, {{"_ab_cdc_lsn"}}, {{"_ab_cdc_log_file"}, {"_ab_cdc_log_pos"}}};
  const auto is_declared = [&](const FieldPath& field) { return schema.find(field) != nullptr; };
  for (const std::vector<FieldPath>& fields : log_positions) {
    if (std::ranges::all_of(fields, is_declared)) return fields;
  }
  const Field* const field = schema.find(cursor);
  if (cursor.empty() || (field != nullptr && field->collated)) return {};
  return {cursor};
}

LoadSettings LoadSettings::of(const ConfiguredStream& stream, const Field& schema) {
  // An append that discards earlier generations is still an append to the runs that follow it.
  const bool appends = stream.destination_sync_mode == DestinationSyncMode::append;
  LoadSettings settings{.mode = appends ? LoadMode::append : stream.load_mode(),
                        .incremental = stream.incremental(),
                        .tables = stream.options.tables,
                        .cursor = stream.incremental() ? stream.cursor : FieldPath(),
                        .choice = FieldChoice::of(stream, schema)};
  std::set<FieldPath>& key = is_keyed(settings.mode) ? settings.key : settings.unused_key;
  key = {stream.primary_key.begin(), stream.primary_key.end()};
  key.erase(FieldPath());
  if (!is_keyed(settings.mode)) return settings;

  if (settings.key.empty()) {
    throw Error(ErrorKind::configuration, "{} needs a key. Name its fields in `key:`",
                describe_mode(settings));
  }
  if (settings.tables == TableSet::raw) {
    throw Error(ErrorKind::configuration,
                "{} keeps one typed row per key, which `tables: raw` leaves no place for. Use "
                "`tables: both`, or `write: append`",
                describe_mode(settings));
  }
  if (settings.tables == TableSet::existing &&
      (keeps_history(settings.mode) || stream.options.soft_deletes)) {
    throw Error(ErrorKind::configuration,
                "`tables: existing` has no place for history or for deleted rows. Use `write: "
                "overwrite` and `deletes: hard`");
  }
  settings.position = version_order(schema, settings.cursor);
  settings.soft_deletes = stream.options.soft_deletes && schema.child(cdc_deleted_at) != nullptr;
  return settings;
}

bool LoadSettings::follows_log() const {
  return !position.empty() && position[0].at(0).starts_with(cdc_prefix);
}

std::string LoadSettings::conflict_with(const LoadSettings& next, bool rereads) const {
  if (mode != next.mode || incremental != next.incremental) {
    return changed("mode", describe_mode(*this), describe_mode(next));
  }
  if (key != next.key) return changed("key", describe(key), describe(next.key));
  // A log's snapshot gives every key a position, and says that those without one are gone.
  const bool moves_to_log = next.follows_log() && !follows_log();
  if (cursor != next.cursor && !(moves_to_log && rereads)) {
    return changed("cursor", describe({cursor}), describe({next.cursor}));
  }
  if (soft_deletes && !next.soft_deletes) return changed("`deletes`", "soft", "hard");
  if (tables != next.tables) return changed("`tables`", to_string(tables), to_string(next.tables));
  return choice.conflict_with(next.choice);
}

LoadSettings LoadSettings::from_json(const Json& json) {
  LoadSettings settings{.incremental = json["incremental"].boolean(),
                        .tables = parse_table_set(json["tables"].text()).value_or(TableSet::both),
                        .key = path_set_from_json(json["key"]),
                        .cursor = json["cursor"].texts(),
                        .position = paths_from_json(json["position"]),
                        .choice = FieldChoice::from_json(json),
                        .soft_deletes = json["soft_deletes"].boolean(),
                        .unused_key = path_set_from_json(json["unused_key"])};
  // Anything unreadable counts as an append, whose rows are never given up.
  settings.mode = parse_load_mode(json["mode"].text()).value_or(LoadMode::append);
  return settings;
}

Json LoadSettings::to_json() const {
  Json json = Json::object({{"mode", to_string(mode)},
                            {"incremental", incremental},
                            {"tables", to_string(tables)},
                            {"key", path_set_to_json(key)},
                            {"cursor", cursor},
                            {"position", paths_to_json(position)}});
  json.merge(choice.to_json());
  if (soft_deletes) json.set("soft_deletes", true);
  if (!unused_key.empty()) json.set("unused_key", path_set_to_json(unused_key));
  return json;
}

}  // namespace culvert
