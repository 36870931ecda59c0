#include "orchestrator/operations/remove.hpp"

#include "orchestrator/connector/connector_process.hpp"
#include "orchestrator/operations/earlier_runs.hpp"
#include "orchestrator/operations/upkeep.hpp"
#include "orchestrator/plan/placement.hpp"
#include "orchestrator/plan/stream_selection.hpp"
#include "orchestrator/run/history_entry.hpp"
#include "orchestrator/run/state_keeper.hpp"
#include "support/digest.hpp"

namespace culvert::orchestrator {
namespace {

ConfiguredCatalog removal(const Connection& connection, const RemoveRequest& request) {
  ConfiguredCatalog catalog{.options = connection.run_options(RunAction::remove)};
  catalog.options.run_id = random_hex(16);
  catalog.options.dry_run = request.dry_run;
  catalog.options.drop_tables = request.drops_tables;
  return catalog;
}

std::vector<RetainedLog> drop_slots(Pipeline& pipeline, const RemoveRequest& request,
                                    const SavedState& state) {
  // Asking any other source what it can do might have to install it first.
  const bool can_ask = !request.keeps_slot &&
                       pipeline.connection().source.kind == ConnectorKind::bundled &&
                       !pipeline.connection().source.uses_standard_stream();
  if (!can_ask || !has_upkeep(pipeline.source())) return {};
  pipeline.source().prepare();
  ConnectorProcess source(pipeline.source(),
                          {Verb::read, removal(pipeline.connection(), request), state});
  std::vector<RetainedLog> slots;
  source.run_to_end([&](const Message& message) {
    if (auto slot = RetainedLog::from_message(message.json)) slots.push_back(std::move(*slot));
  });
  if (const auto failure = source.failure()) {
    throw Error(failure->kind(), "{}. If the source is gone for good, pass --keep-slot",
                failure->what());
  }
  return slots;
}

/// For a destination that knows nothing of claims.
void clear_state(Pipeline& pipeline, const std::vector<StreamId>& streams) {
  ConfiguredCatalog catalog{.options = pipeline.connection().run_options(RunAction::set_state)};
  catalog.options.run_id = random_hex(16);
  for (const StreamId& id : streams) {
    catalog.streams.push_back(
        {.stream = {.id = id},
         .options = placement_of(id, settings_for(pipeline.connection(), id))});
  }
  make_state_keeper(pipeline)->rewrite(catalog, {}, true);
}

/// The slot goes before the state, which names it.
void carry_out(Pipeline& pipeline, const RemoveRequest& request, const SavedState& state,
               RemoveResult& result) {
  result.slots = drop_slots(pipeline, request, state);
  if (!has_upkeep(pipeline.destination())) {
    clear_state(pipeline, result.streams);
  } else if (!result.streams.empty() || !result.tables.empty()) {
    result.tables =
        write_without_records(pipeline.destination(), removal(pipeline.connection(), request), {});
  }
  if (Store* const store = pipeline.home().existing_store())
    store->forget(pipeline.connection().name);
}

}  // namespace

Json RemoveResult::to_json(bool dry_run) const {
  Json json = Json::object({{"status", dry_run ? "planned" : "succeeded"},
                            {"streams", Json::array()},
                            {"tables", Json::array()},
                            {"slots", Json::array()},
                            {"error", {}}});
  for (const StreamId& stream : streams) json.at("streams").push_back(stream_json(stream));
  for (const TableEffect& effect : tables)
    json.at("tables").push_back(
        Json::object({{"name", effect.table}, {"dropped", effect.dropped}}));
  for (const RetainedLog& slot : slots) json.at("slots").push_back(slot.slot);
  return json;
}

RemoveResult remove_connection(Pipeline& pipeline, const RemoveRequest& request) {
  if (request.drops_tables)
    require_upkeep(pipeline, "--drop-tables", "Leave it out, and delete the data yourself");
  const Inspection stored = inspect_connection(pipeline);
  RemoveResult result;
  for (const Inspection::Stream& stream : stored.streams) result.streams.push_back(stream.id);

  // A dry run takes the locks too, so a sync that is under way keeps its slot.
  RemoveRequest look = request;
  look.dry_run = true;
  if (has_upkeep(pipeline.destination()))
    result.tables =
        write_without_records(pipeline.destination(), removal(pipeline.connection(), look), {});
  if (request.dry_run) {
    result.slots = drop_slots(pipeline, look, stored.state);
    return result;
  }

  HistoryEntry history(pipeline, "remove");
  try {
    carry_out(pipeline, request, stored.state, result);
  } catch (const std::exception& exception) {
    history.end(failed_report(exception).to_json());
    throw;
  }
  history.end(result.to_json(false));
  return result;
}

}  // namespace culvert::orchestrator
