#include "protocol/extensions.hpp"

#include <algorithm>

#include "protocol/enum_names.hpp"
#include "protocol/extension_message.hpp"
#include "protocol/json_absent.hpp"
#include "protocol/messages.hpp"

namespace culvert {
namespace {

constexpr EnumNames<TableSet, 4> table_sets{{"both", "typed", "raw", "existing"}};
constexpr EnumNames<RunAction, 7> run_actions{
    {"sync", "reset", "set_state", "compare", "repair", "erase", "remove"}};

template <typename Enum, std::size_t Count>
Enum read_choice(const Json& json, const char* key, const EnumNames<Enum, Count>& names) {
  if (json[key].is_null()) return Enum{};
  if (const auto value = names.find(json[key].text())) return *value;
  throw Error(ErrorKind::configuration,
              "this connector does not know the {} '{}'. Upgrade it to match culvert", key,
              json[key].text());
}

Json without_nulls(Json json) {
  std::erase_if(json.members(), [](const Json::Member& member) { return member.second.is_null(); });
  return json;
}

Json only_if(bool flag) { return flag ? Json(true) : Json(); }

}  // namespace

Capabilities Capabilities::from_spec(const Json& spec) {
  const std::vector<std::string> names = spec[extension_key]["capabilities"].texts();
  const auto has = [&](const char* name) { return std::ranges::count(names, name) > 0; };
  return {
      has("history"),    has("state"),          has("reset"),     has("inspect") || has("state"),
      has("rediscover"), has("standard_input"), has("exclusive"), has("dbt"),
      has("jobs"),       has("queries"),        has("schemas"),   has("merge_options"),
      has("upkeep")};
}

void Capabilities::add_to(Json& spec) const {
  Json& names = spec.at(extension_key).at("capabilities") = Json::array();
  if (history) names.push_back("history");
  if (state) names.push_back("state");
  if (reset) names.push_back("reset");
  if (inspect) names.push_back("inspect");
  if (rediscover) names.push_back("rediscover");
  if (standard_input) names.push_back("standard_input");
  if (exclusive) names.push_back("exclusive");
  if (dbt) names.push_back("dbt");
  if (jobs) names.push_back("jobs");
  if (queries) names.push_back("queries");
  if (schemas) names.push_back("schemas");
  if (merge_options) names.push_back("merge_options");
  if (upkeep) names.push_back("upkeep");
}

StreamHints StreamHints::from_json(const Json& json) {
  StreamHints hints{json["named_only"].boolean(), json["problem"].text(),
                    json["incremental_problem"].text()};
  for (const Json& stream : json["more_rows_in"].items()) {
    hints.more_rows_in.push_back(StreamId::from_json(stream));
  }
  hints.takes_cursor = json["takes_cursor"].boolean();
  hints.cursor_problem = json["cursor_problem"].text();
  hints.is_inbox = json["inbox"].boolean();
  hints.blocks_file = json["blocks_file"].text();
  hints.unblock_advice = json["unblock_advice"].text();
  return hints;
}

Json StreamHints::to_json() const {
  Json others;
  for (const StreamId& stream : more_rows_in) others.push_back(stream.to_json());
  return without_nulls(Json::object({{"named_only", only_if(named_only)},
                                     {"problem", unless_empty(problem)},
                                     {"incremental_problem", unless_empty(incremental_problem)},
                                     {"more_rows_in", others},
                                     {"takes_cursor", only_if(takes_cursor)},
                                     {"cursor_problem", unless_empty(cursor_problem)},
                                     {"inbox", only_if(is_inbox)},
                                     {"blocks_file", unless_empty(blocks_file)},
                                     {"unblock_advice", unless_empty(unblock_advice)}}));
}

void set_logical_type(Json& schema, const LogicalType& type) {
  Json json = type.to_json();
  if (!json.is_null()) schema.at(extension_key).set("type", std::move(json));
}

const Json& native_type(const Json& schema) { return schema[extension_key]["native"]; }

void set_native_type(Json& schema, std::string_view system, std::string_view type) {
  schema.at(extension_key).at("native").set(system, type);
}

bool is_incremental_only(const Json& schema) {
  return schema[extension_key]["incremental_only"].boolean();
}

void set_incremental_only(Json& schema) { schema.at(extension_key).set("incremental_only", true); }

bool is_collated(const Json& schema) { return schema[extension_key]["collated"].boolean(); }

void set_collated(Json& schema) { schema.at(extension_key).set("collated", true); }

bool is_unobserved(const Json& schema) { return schema[extension_key]["unobserved"].boolean(); }

void set_unobserved(Json& schema) { schema.at(extension_key).set("unobserved", true); }

bool is_firm(const Json& schema) { return schema[extension_key]["firm"].boolean(); }

void set_firm(Json& schema) { schema.at(extension_key).set("firm", true); }

std::string_view to_string(TableSet tables) { return table_sets[tables]; }

std::optional<TableSet> parse_table_set(std::string_view name) { return table_sets.find(name); }

RowSelection RowSelection::from_json(const Json& json) {
  return {json["sql"].text(),           json["where"].text(),       json["field"].text(),
          json["from"].optional_text(), json["to"].optional_text(), json["limit"].integer()};
}

Json RowSelection::to_json() const {
  const Json json = without_nulls(Json::object({{"sql", unless_empty(sql)},
                                                {"where", unless_empty(where)},
                                                {"field", unless_empty(field)},
                                                {"from", from},
                                                {"to", to},
                                                {"limit", limit}}));
  return json.members().empty() ? Json() : json;
}

StreamOptions StreamOptions::from_json(const Json& json) {
  const auto nesting = json["nesting"].integer();
  return {.history = json["history"].boolean(true),
          .tables = read_choice(json, "tables", table_sets),
          .table = json["table"].text(),
          .nesting = nesting ? std::optional(static_cast<int>(*nesting)) : std::nullopt,
          .allow_empty = json["allow_empty"].boolean(true),
          .lookback = json["lookback"].text(),
          .withheld = paths_from_json(json["withheld"]),
          .hashed = paths_from_json(json["hashed"]),
          .hash_key_id = json["hash_key_id"].text(),
          .state_version = json["state_version"].integer(),
          .absent = paths_from_json(json["absent"]),
          .accept = codes_from_json(json["accept"]),
          .schema = json["schema"].text(),
          .table_is_derived = json["table_is_derived"].boolean(),
          .soft_deletes = json["soft_deletes"].boolean(),
          .filtered = json["filtered"].boolean(),
          .partial = json["partial"].boolean(),
          .derivation = Derivation::from_json(json["derivation"]),
          .selection = RowSelection::from_json(json["selection"]),
          .keep_raw_millis = json["keep_raw_ms"].integer(),
          .keep_history_millis = json["keep_history_ms"].integer()};
}

Json StreamOptions::to_json() const {
  return without_nulls(Json::object({{"history", history},
                                     {"tables", to_string(tables)},
                                     {"table", unless_empty(table)},
                                     {"nesting", nesting},
                                     {"allow_empty", allow_empty},
                                     {"lookback", unless_empty(lookback)},
                                     {"withheld", paths_to_json(withheld)},
                                     {"hashed", paths_to_json(hashed)},
                                     {"hash_key_id", unless_empty(hash_key_id)},
                                     {"state_version", state_version},
                                     {"absent", absent.empty() ? Json() : paths_to_json(absent)},
                                     {"accept", codes_to_json(accept)},
                                     {"schema", unless_empty(schema)},
                                     {"table_is_derived", only_if(table_is_derived)},
                                     {"soft_deletes", only_if(soft_deletes)},
                                     {"filtered", only_if(filtered)},
                                     {"partial", only_if(partial)},
                                     {"derivation", derivation.to_json()},
                                     {"selection", selection.to_json()},
                                     {"keep_raw_ms", keep_raw_millis},
                                     {"keep_history_ms", keep_history_millis}}));
}

RunOptions RunOptions::from_json(const Json& json) {
  return {.connection = json["connection"].optional_text().value_or(RunOptions().connection),
          .run_id = json["run_id"].text(),
          .action = read_choice(json, "action", run_actions),
          .continue_on_error = json["continue_on_error"].boolean(),
          .ignore_state = json["ignore_state"].boolean(),
          .shared_state_version = json["shared_state_version"].integer(),
          .strict = json["strict"].boolean(),
          .accept = codes_from_json(json["accept"]),
          .look_for_rows = json["look_for_rows"].boolean(),
          .ignored_state = json["ignored_state"],
          .jobs = static_cast<int>(
              std::clamp<std::int64_t>(json["jobs"].integer().value_or(1), 1, max_jobs)),
          .commits_early = json["commits_early"].boolean(),
          .renamed_from = json["renamed_from"].text(),
          .dry_run = json["dry_run"].boolean(),
          .drop_tables = json["drop_tables"].boolean(),
          .erasure = Erasure::from_json(json["erasure"])};
}

Json RunOptions::to_json() const {
  return without_nulls(Json::object({{"connection", connection},
                                     {"run_id", unless_empty(run_id)},
                                     {"action", run_actions[action]},
                                     {"continue_on_error", continue_on_error},
                                     {"ignore_state", ignore_state},
                                     {"shared_state_version", shared_state_version},
                                     {"strict", only_if(strict)},
                                     {"accept", codes_to_json(accept)},
                                     {"look_for_rows", only_if(look_for_rows)},
                                     {"ignored_state", ignored_state},
                                     {"jobs", jobs > 1 ? Json(jobs) : Json()},
                                     {"commits_early", only_if(commits_early)},
                                     {"renamed_from", unless_empty(renamed_from)},
                                     {"dry_run", only_if(dry_run)},
                                     {"drop_tables", only_if(drop_tables)},
                                     {"erasure", erasure.to_json()}}));
}

bool asks_for_commit(const Json& state) { return state[extension_key]["commit"].boolean(); }

void ask_for_commit(Json& state) { state.at(extension_key).set("commit", true); }

Json ready_message() { return extension_message("ready", true); }

bool is_ready_message(const Json& message) { return extension_payload(message, "ready").boolean(); }

std::vector<TableLayout> Inspection::Stream::layouts() const {
  std::vector<TableLayout> result;
  for (const Json& table : tables.items()) result.push_back(TableLayout::from_description(table));
  return result;
}

std::optional<Inspection> Inspection::from_message(const Json& message) {
  const Json& json = extension_payload(message, "inspection");
  if (!json.is_object()) return std::nullopt;
  Inspection inspection{.state = SavedState::from_json(json["state"]),
                        .shared_state_version = json["shared_state_version"].integer().value_or(0)};
  for (const Json& stream : json["streams"].items()) {
    inspection.streams.push_back(
        {StreamId::from_json(stream), stream["state_version"].integer().value_or(0),
         stream["run_id"].text(), stream["tables"], stream["fields"], stream["has_rows"].boolean(),
         stream["cursor"].texts(), stream["takes_any_name"].boolean()});
  }
  return inspection;
}

Json Inspection::to_message() const {
  Json json = Json::object({{"state", Json::array()},
                            {"shared_state_version", shared_state_version},
                            {"streams", Json::array()}});
  for (const Checkpoint& checkpoint : state.checkpoints()) {
    json.at("state").push_back(checkpoint.to_json());
  }
  for (const Stream& stream : streams) {
    json.at("streams").push_back(
        without_nulls(stream.id.to_json()
                          .set("state_version", stream.state_version)
                          .set("run_id", stream.run_id)
                          .set("tables", stream.tables)
                          .set("fields", stream.fields)
                          .set("has_rows", only_if(stream.has_rows))
                          .set("cursor", stream.cursor.empty() ? Json() : Json(stream.cursor))
                          .set("takes_any_name", only_if(stream.takes_any_name))));
  }
  return extension_message("inspection", std::move(json));
}

std::optional<StreamResult> StreamResult::from_message(const Json& message) {
  const Json& json = extension_payload(message, "result");
  if (!json.is_object()) return std::nullopt;
  const auto count = [&](const char* key) { return json[key].integer().value_or(0); };
  StreamResult result{StreamId::from_json(json), count("inserted"),       count("updated"),
                      count("deleted"),          count("changed_values"), json["tables"].texts()};
  if (const Json& error = json["error"]; error.is_object()) {
    result.error = Error(parse_error_kind(error["kind"].text()).value_or(ErrorKind::system), "{}",
                         error["message"].text());
  }
  return result;
}

Json StreamResult::to_message() const {
  Json json = id.to_json();
  json.merge(Json::object({{"inserted", inserted},
                           {"updated", updated},
                           {"deleted", deleted},
                           {"changed_values", changed_values},
                           {"tables", tables}}));
  if (error) json.at("error").set("kind", to_string(error->kind())).set("message", error->what());
  return extension_message("result", std::move(json));
}

std::optional<SkippedRow> SkippedRow::from_message(const Json& message) {
  const Json& json = extension_payload(message, "skipped_row");
  if (!json.is_object()) return std::nullopt;
  return SkippedRow{StreamId::from_json(json), json["file"].text(),
                    json["line"].integer().value_or(0), json["reason"].text(), json["text"].text()};
}

Json SkippedRow::to_message() const {
  return extension_message(
      "skipped_row",
      stream.to_json().set("file", file).set("line", line).set("reason", reason).set("text", text));
}

std::optional<Truncation> Truncation::from_message(const Json& message) {
  const Json& json = extension_payload(message, "truncate");
  if (!json.is_object()) return std::nullopt;
  return Truncation{StreamId::from_json(json), json["data"]};
}

Json Truncation::to_message() const {
  return extension_message("truncate", stream.to_json().set("data", data));
}

Json paths_to_json(const std::vector<FieldPath>& paths) {
  Json json = Json::array();
  for (const FieldPath& path : paths) json.push_back(path);
  return json;
}

std::vector<FieldPath> paths_from_json(const Json& json) {
  std::vector<FieldPath> paths;
  for (const Json& path : json.items()) {
    paths.push_back(path.is_string() ? FieldPath{path.text()} : path.texts());
  }
  return paths;
}

}  // namespace culvert
