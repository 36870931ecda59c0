#include "connectors/lake/manifest.hpp"

#include <algorithm>

#include "protocol/decimal.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert::lake {
namespace {

constexpr int format_version = 1;

Error damage_error() {
  return {ErrorKind::configuration,
          "it is damaged. Put back a copy of it, or choose another `path`"};
}

/// Files are moved and deleted on the manifest's word, so none of its paths may lead elsewhere.
std::string checked(std::string path) {
  for (const std::string& step : split(path + "/x", '/')) {
    if (step.empty() || step == "." || step == "..") throw damage_error();
  }
  return path;
}

StreamId stream_in(const Json& json) { return {json["stream"].text(), json["namespace"].text()}; }

Json json_of(const StreamId& stream) {
  return Json::object({{"stream", stream.name}, {"namespace", stream.space}});
}

StateRow state_in(const Json& json) {
  return {.stream = stream_in(json),
          .target = json["folder"].text(),
          .kind = parse_state_kind(json["type"].text()).value_or(StateKind::stream),
          .state = json["state"],
          .version = json["version"].integer().value_or(0),
          .run_id = json["run_id"].text(),
          .left_behind = json["left_behind"].boolean()};
}

Json json_of(const StateRow& row) {
  Json json = json_of(row.stream);
  json.merge(Json::object({{"folder", row.target},
                           {"type", to_string(row.kind)},
                           {"state", row.state},
                           {"version", row.version},
                           {"run_id", row.run_id},
                           {"left_behind", row.left_behind}}));
  return json;
}

Folder folder_in(const Json& json, const std::string& name) {
  Folder folder{.layout = {json["connection"].text(), stream_in(json), {"", name}},
                .format = json["format"].text(),
                .delimiter = json["delimiter"].text(),
                .partition_by = json["partition_by"].texts(),
                .version = json["version"].integer().value_or(0),
                .commit = json["commit"].text()};
  if (json["settings"].is_object()) {
    folder.layout.settings = LoadSettings::from_json(json["settings"]);
    folder.layout.tables = {TableLayout::from_json(json["table"])};
  }
  for (const auto& [path, millis] : json["parts"].members())
    folder.parts[checked(path)] = millis.integer().value_or(0);
  return folder;
}

Json json_of(const Folder& folder) {
  const StreamLayout& layout = folder.layout;
  Json json = json_of(layout.stream);
  json.merge(Json::object({{"connection", layout.connection},
                           {"format", folder.format},
                           {"delimiter", folder.delimiter},
                           {"partition_by", folder.partition_by},
                           {"version", folder.version},
                           {"commit", folder.commit}}));
  if (layout.settings)
    json.set("settings", layout.settings->to_json()).set("table", layout.tables.at(0).to_json());
  (json.at("parts") = Json::object()).members().assign(folder.parts.begin(), folder.parts.end());
  return json;
}

std::string mark_of(const std::string& folder) { return md5_hex(folder).substr(0, 16); }

}  // namespace

bool Manifest::has_part(const std::string& path) const {
  const std::size_t slash = path.find('/');
  const auto folder = folders.find(path.substr(0, slash));
  return folder != folders.end() && folder->second.parts.contains(path.substr(slash + 1));
}

void Manifest::retire_parts(const std::string& folder) {
  for (const auto& [part, millis] : std::exchange(folders[folder].parts, {})) {
    const std::string path = fmt::format("{}/{}", folder, part);
    unpublished.erase(path);
    retired.insert(path);
  }
}

void Manifest::rename_connection(const std::string& from, const std::string& to) {
  if (from.empty() || !states.contains(from) || states.contains(to)) return;
  states[to] = std::move(states.extract(from).mapped());
  for (auto& [name, folder] : folders) {
    if (folder.layout.connection == from) folder.layout.connection = to;
  }
}

bool Manifest::advance_state(const std::string& connection, const StateRow& row) {
  std::vector<StateRow>& rows = states[connection];
  const auto stored = std::ranges::find_if(rows, [&](const StateRow& each) {
    return each.stream == row.stream && each.target == row.target;
  });
  if (row.version != (stored == rows.end() ? 0 : stored->version)) return false;
  if (stored != rows.end()) rows.erase(stored);
  ++rows.insert(row.left_behind ? rows.begin() : rows.end(), row)->version;
  return true;
}

Manifest Manifest::parse(std::string_view text) {
  const Json json = Json::try_parse(text).value_or(Json());
  if (json["version"].integer() > format_version)
    throw Error(ErrorKind::configuration, "a later release of Culvert wrote it. Upgrade Culvert");
  if (json["version"] != format_version || !json["folders"].is_object()) throw damage_error();
  Manifest manifest{.changes = json["changes"].texts()};
  for (const auto& [name, folder] : json["folders"].members())
    manifest.folders[checked(name)] = folder_in(folder, name);
  for (const auto& [connection, rows] : json["states"].members()) {
    for (const Json& row : rows.items()) manifest.states[connection].push_back(state_in(row));
  }
  for (const auto& [path, staged] : json["unpublished"].members())
    manifest.unpublished[checked(path)] = checked(staged.text());
  for (const Json& path : json["retired"].items()) manifest.retired.insert(checked(path.text()));
  return manifest;
}

std::string Manifest::dump() const {
  Json json = Json::object({{"version", format_version},
                            {"changes", changes},
                            {"folders", Json::object()},
                            {"states", Json::object()},
                            {"unpublished", Json::object()},
                            {"retired", std::vector(retired.begin(), retired.end())}});
  for (const auto& [name, folder] : folders)
    json.at("folders").members().emplace_back(name, json_of(folder));
  for (const auto& [connection, rows] : states) {
    for (const StateRow& row : rows) json.at("states").at(connection).push_back(json_of(row));
  }
  json.at("unpublished").members().assign(unpublished.begin(), unpublished.end());
  return json.dump();
}

std::string staged_path(const std::string& folder, std::int64_t version, const std::string& name) {
  return fmt::format("{}{}-{}-{}.tmp", staging_folder, mark_of(folder), version, name);
}

std::vector<std::string> dead_staging(const Manifest& manifest,
                                      const std::vector<std::string>& names) {
  std::map<std::string, std::int64_t> versions;
  for (const auto& [name, folder] : manifest.folders) versions[mark_of(name)] = folder.version;
  std::set<std::string> waiting;
  for (const auto& entry : manifest.unpublished) waiting.insert(entry.second);

  std::vector<std::string> dead;
  for (const std::string& name : names) {
    const std::vector<std::string> words = split(name, '-');
    std::string path = std::string(staging_folder) + name;
    if (words.size() < 3 || !name.ends_with(".tmp") || waiting.contains(path)) continue;
    if (parse_integer(words[1]).value_or(INT64_MAX) <= versions[words[0]])
      dead.push_back(std::move(path));
  }
  return dead;
}

}  // namespace culvert::lake
