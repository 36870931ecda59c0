#include "orchestrator/operations/erase.hpp"

#include <algorithm>

#include "orchestrator/operations/earlier_runs.hpp"
#include "orchestrator/operations/upkeep.hpp"
#include "orchestrator/plan/stream_selection.hpp"
#include "orchestrator/run/history_entry.hpp"
#include "orchestrator/run/state_keeper.hpp"
#include "orchestrator/store/quoted_rows.hpp"
#include "orchestrator/transform/field_filter.hpp"
#include "protocol/decimal.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert::orchestrator {
namespace {

/// Without the source's schema, so by the names alone.
bool is_excluded(const std::string& field, const StreamSettings& settings) {
  const auto covers = [&](const std::string& name) {
    for (FieldPath path = split(field, '.'); !path.empty(); path.pop_back()) {
      if (name == join(path, ".") || matches_field(name, path)) return true;
    }
    return false;
  };
  const auto keeps = [&](const std::string& name) {
    return covers(name) || name.starts_with(field + ".");
  };
  return std::ranges::any_of(settings.exclude, covers) ||
         (settings.columns && std::ranges::none_of(*settings.columns, keeps));
}

std::vector<StreamId> choose_streams(Pipeline& pipeline, const EraseRequest& request) {
  std::vector<StreamId> known;
  for (const Inspection::Stream& stream : inspect_connection(pipeline).streams)
    known.push_back(stream.id);
  if (known.empty()) {
    throw Error(
        ErrorKind::configuration,
        "'{}' has loaded nothing into this destination, or was removed. Check its `name:` and "
        "`destination:`",
        pipeline.connection().name);
  }
  std::vector<StreamId> streams = narrow_streams(known, request.streams);
  for (const StreamId& stream : streams) {
    for (const std::string& field : request.fields) {
      if (is_excluded(field, settings_for(pipeline.connection(), stream))) continue;
      throw Error(ErrorKind::configuration,
                  "stream '{}': the next sync would load '{}' again. Add it to the stream's "
                  "`exclude:` first",
                  stream.label(), field);
    }
  }
  return streams;
}

Erasure erasure_of(const EraseRequest& request, const std::string& secret) {
  Erasure erasure{.fields = request.fields};
  if (!secret.empty()) erasure.hash_key_id = hash_key_id(secret);
  for (const auto& [field, value] : request.where) {
    Erasure::Condition& condition = erasure.where.emplace_back(Erasure::Condition{field, value});
    if (secret.empty()) continue;
    condition.hashes.push_back(hmac_sha256_hex(secret, value));
    if (std::string number; append_plain_decimal(number, value))
      condition.hashes.push_back(hmac_sha256_hex(secret, number));
  }
  return erasure;
}

Json result_json(const EraseResult& result, const EraseRequest& request, const Json& warnings) {
  Json streams = Json::array();
  for (const StreamId& stream : result.streams) {
    Json tables = Json::array();
    for (const TableEffect& effect : result.tables) {
      if (effect.stream == stream)
        tables.push_back(Json::object({{"name", effect.table}, {"rows", effect.rows}}));
    }
    streams.push_back(stream_json(stream).set("tables", tables));
  }
  std::vector<std::string> fields = request.fields;
  for (const auto& condition : request.where) fields.push_back(condition.first);
  return Json::object({{"status", request.dry_run ? "planned" : "succeeded"},
                       {"erased", request.where.empty() ? "fields" : "records"},
                       {"fields", fields},
                       {"rows", result.rows()},
                       {"streams", streams},
                       {"out_of_reach", out_of_reach()},
                       {"warnings", warnings},
                       {"error", {}}});
}

void carry_out(Pipeline& pipeline, const EraseRequest& request, EraseResult& result) {
  const Connection& connection = pipeline.connection();
  ConfiguredCatalog catalog{.options = connection.run_options(RunAction::erase)};
  catalog.options.dry_run = request.dry_run;
  catalog.options.erasure = erasure_of(request, connection.hash_secret);
  for (const StreamId& stream : result.streams)
    catalog.streams.push_back({.stream = {.id = stream}});
  wait_for_turn([&] {
    catalog.options.run_id = random_hex(16);
    result.tables = write_without_records(pipeline.destination(), catalog, {});
  });

  std::vector<std::string> values;
  for (const auto& condition : request.where) values.push_back(condition.second);
  // Also if no row has matched, because an earlier attempt may have been killed just here.
  if (!request.dry_run) erase_quoted_rows(pipeline.home(), connection.name, result.streams, values);
  if (result.rows() == 0) {
    pipeline.warnings().add(WarningCode::nothing_erased,
                            request.where.empty()
                                ? fmt::format("no stored row has a value for {}. Check the name",
                                              join(request.fields, " or "))
                                : std::string("no stored record matches --where. Check the value, "
                                              "which must be whole and in the same case"));
  }
  result.json = result_json(result, request, pipeline.warnings().to_json());
}

}  // namespace

std::int64_t EraseResult::rows() const {
  std::int64_t count = 0;
  for (const TableEffect& effect : tables) count += effect.rows;
  return count;
}

const std::vector<std::string>& out_of_reach() {
  static const std::vector<std::string> places{
      "the source and the unread part of its log, from which a sync may load the same data again",
      "backups, replicas, and the tables that you or dbt have built from these",
      "the database's free pages, log and statistics, until it overwrites them"};
  return places;
}

EraseResult erase(Pipeline& pipeline, const EraseRequest& request) {
  require_upkeep(pipeline, "an erasure", "Erase the data there yourself");
  EraseResult result{choose_streams(pipeline, request)};
  std::optional<HistoryEntry> history;
  if (!request.dry_run) history.emplace(pipeline, "erase");
  try {
    carry_out(pipeline, request, result);
  } catch (const std::exception& exception) {
    // The database's message may quote a row.
    if (history)
      history->end(failed_report(exception).to_json().set("error", "the erasure failed"));
    throw;
  }
  if (history) history->end(result.json);
  return result;
}

}  // namespace culvert::orchestrator
