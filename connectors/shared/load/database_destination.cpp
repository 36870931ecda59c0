#include "connectors/shared/load/database_destination.hpp"

#include <algorithm>
#include <chrono>
#include <deque>
#include <thread>

#include "connectors/sdk/config.hpp"
#include "connectors/shared/load/compare/compare_run.hpp"
#include "connectors/shared/load/erase/erase_run.hpp"
#include "connectors/shared/load/load_run.hpp"
#include "connectors/shared/load/run_steps.hpp"
#include "connectors/shared/load/user_table_load.hpp"
#include "support/digest.hpp"

namespace culvert {
namespace {

Json describe_tables(const LoadPlan& plan, const Dialect& dialect, bool planned) {
  Json tables = Json::array();
  for (TableLayout table : plan.after.tables) {
    if (planned && !table.in_use) continue;
    table.exists =
        table.is_users || find_table(plan.before.tables, table.role, table.path) != nullptr;
    for (Column& column : table.columns) column.sql_type = dialect.column_type(column);
    tables.push_back(table.to_description());
    const std::string problem = dialect.width_problem(table.columns);
    if (!problem.empty()) tables.items().back().set("width_problem", problem);
  }
  return tables;
}

Inspection inspect_streams(Warehouse& warehouse, const ConfiguredCatalog& catalog) {
  Ledger ledger(warehouse, catalog.options);
  // State before layout: if a commit falls between, the version is the stale one, and is refused.
  std::vector<StateRow> rows = ledger.read_state();
  if (catalog.streams.empty()) {
    return inspect_connection(rows, without_dropped_tables(ledger.read_layouts(), warehouse),
                              catalog.options.connection);
  }
  warehouse.require_write_access(
      compares(catalog.options.action) ||
      std::ranges::any_of(catalog.streams, [](const ConfiguredStream& stream) {
        return is_keyed(stream.load_mode());
      }));
  std::vector<LoadPlan> plans = plan_streams(catalog, warehouse, ledger);
  RunState state(std::move(rows), plans);
  if (!catalog.options.look_for_rows) state.require_no_gap(catalog.options);
  Inspection inspection{state.current(), state.shared_row().version};
  const bool planned = catalog.options.action == RunAction::sync;
  for (const LoadPlan& plan : plans) {
    const TableLayout* shown = find_table(plan.before.tables, TableRole::final);
    if (shown == nullptr) shown = find_table(plan.before.tables, TableRole::raw);
    if (plan.user_table) shown = plan.after.tables.data();
    // A commit whose tables never got their names does not count.
    inspection.streams.push_back(
        {.id = plan.id(),
         .state_version = state.row(plan).version,
         .run_id = plan.restarts ? "" : state.row(plan).run_id,
         .tables = describe_tables(plan, warehouse.dialect(), planned),
         .fields = plan.before.settings ? plan.before.settings->choice.to_json() : Json(),
         .has_rows = catalog.options.look_for_rows && shown != nullptr &&
                     has_rows(warehouse, shown->name)});
    if (planned) std::ranges::copy(plan.warnings, std::back_inserter(inspection.warnings));
  }
  return inspection;
}

void remove_dead_staging(Warehouse& warehouse) {
  try_to("drop the staging tables of earlier runs", [&] { warehouse.remove_dead_staging(); });
}

/// Resets the streams, or replaces their state.
void edit(const LoadRun::Context& context, MessageReader& input, Emitter& out) {
  const auto& [warehouse, ledger, options, plans, state, resolve_lost_commit] = context;
  const std::vector<Json> echoes = take_new_state(input, state);

  std::deque<StreamResult> results;
  UserTableLoad user_tables(warehouse);
  Transaction transaction(warehouse);
  warehouse.announce_commit(options.run_id);
  for (LoadPlan& plan : plans) {
    state.save(ledger, plan, options.run_id, state.last_ab_id());
    StreamResult& result = results.emplace_back(StreamResult{plan.id()});
    if (options.action != RunAction::reset || plan.after.tables.empty()) continue;
    plan.decision.action = Decision::Action::replace;
    for (const TableLayout& table : plan.after.tables) {
      if (table.is_users) {
        user_tables.add(plan, nullptr, false, result);
        continue;
      }
      const auto rows =
          warehouse.execute("DELETE FROM " + warehouse.dialect().table(table.name), {});
      if (table.role == TableRole::final || result.tables.empty()) result.deleted = rows;
      result.tables.push_back(table.name.label());
    }
    plan.after.settings.reset();
    ledger.write_layout(plan.after);
    ledger.forget_state(plan.after.target, plan.id());
  }
  user_tables.run();
  state.save_shared(ledger, options.run_id);
  commit_or_resolve(transaction, resolve_lost_commit, options.run_id);
  for (const StreamResult& result : results) out.send(result.to_message());
  for (const Json& echo : echoes) out.send(echo);
}

}  // namespace

Json DatabaseDestination::spec() const {
  Json spec = make_spec(config_schema());
  spec.set("supportsIncremental", true);
  spec.set("supported_destination_sync_modes",
           Json::array({"overwrite", "append", "append_dedup"}));
  Capabilities capabilities = own_capabilities();
  capabilities.history = capabilities.state = capabilities.reset = capabilities.merge_options =
      capabilities.upkeep = true;
  capabilities.add_to(spec);
  return spec;
}

void DatabaseDestination::check(const Json& config, Emitter& /*out*/) {
  const std::unique_ptr<Warehouse> warehouse = open(config, Intent::look);
  Ledger(*warehouse, {}).read_layouts();
  warehouse->require_write_access(false);
}

Inspection DatabaseDestination::inspect(const Json& config, const ConfiguredCatalog& catalog) {
  const std::unique_ptr<Warehouse> warehouse = open(config, Intent::look);
  if (!catalog.options.run_id.empty()) warehouse->await_commit(catalog.options.run_id);
  try {
    return inspect_streams(*warehouse, catalog);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::configuration) throw;
    // We hold no locks, so another run's commit may have fallen between our looks at the layout and
    // at the tables. A refusal counts only if it still holds.
    return inspect_streams(*warehouse, catalog);
  }
}

void DatabaseDestination::write(const Json& config, const ConfiguredCatalog& catalog,
                                MessageReader& input, Emitter& out) {
  RunOptions options = catalog.options;
  if (options.run_id.empty()) options.run_id = random_hex(8);
  const bool only_looks = options.action == RunAction::remove && options.dry_run;
  const std::unique_ptr<Warehouse> warehouse =
      open(config, only_looks ? Intent::look : Intent::write);
  const CommitResolver resolve = [&](const Error& lost, const std::string& id) {
    resolve_lost_commit(config, options, lost, id);
  };
  if (options.action == RunAction::erase || options.action == RunAction::remove) {
    while (input.next() != MessageReader::Event::end) continue;
    input.require_completion();
    if (options.action == RunAction::remove) return run_removal(*warehouse, options, out);
    return run_erasure(*warehouse, {catalog.streams, options}, resolve, out);
  }
  std::vector<TableName> targets;
  std::set<std::string> schemas;
  for (const ConfiguredStream& stream : catalog.streams) {
    targets.push_back(target_of(stream, *warehouse));
    if (!carries_records(options.action) || stream.options.tables == TableSet::existing) continue;
    schemas.insert(targets.back().schema);
  }
  warehouse->lock(targets, options.run_id);

  Ledger ledger(*warehouse, options);
  std::vector<StateRow> rows = ledger.read_state();
  std::vector<LoadPlan> plans = plan_streams(catalog, *warehouse, ledger);
  RunState state(std::move(rows), plans);
  state.require_versions(options);
  state.require_no_gap(options);
  if (!carries_records(options.action) || options.ignore_state) state.clear(options.action);
  const LoadRun::Context context{*warehouse, ledger, options, plans, state, resolve};
  if (compares(options.action)) prepare_comparison(context);

  ledger.create(schemas);
  if (options.action != RunAction::compare) ledger.complete_renaming();
  remove_dead_staging(*warehouse);
  const bool changes_rows =
      options.action != RunAction::set_state && options.action != RunAction::compare;
  for (const LoadPlan& plan : plans) {
    if (options.action == RunAction::sync) {
      for (const Warning& warning : plan.warnings) out.warn(warning);
    }
    if (changes_rows && !plan.user_table) warehouse->allow_changes(plan.before.tables);
  }
  out.send(ready_message());

  if (options.action == RunAction::sync) {
    LoadRun(context, input, out).run();
  } else if (compares(options.action)) {
    run_comparison(context, input, out);
  } else {
    edit(context, input, out);
  }
  // Again, for a killed run whose last statement was still holding its tables at our start.
  remove_dead_staging(*warehouse);
}

void DatabaseDestination::resolve_lost_commit(const Json& config, const RunOptions& run,
                                              const Error& lost,
                                              const std::string& stored_id) const {
  // Long enough for a server to restart.
  constexpr int attempts = 10;
  std::optional<std::vector<StateRow>> rows;
  for (int attempt = 1; !rows; ++attempt) {
    try {
      const std::unique_ptr<Warehouse> warehouse = open(config, Intent::look);
      warehouse->await_commit(run.run_id);
      rows = Ledger(*warehouse, run).read_state();
    } catch (const Error& error) {
      if (attempt == attempts || error.kind() != ErrorKind::transient) {
        throw Error(ErrorKind::commit_unknown,
                    "the commit may or may not have happened ({}). Running again is safe",
                    lost.what());
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(100 * attempt));
    }
  }
  if (std::ranges::count(*rows, stored_id, &StateRow::run_id) == 0) {
    throw Error(ErrorKind::transient, "the commit did not happen: {}", lost.what());
  }
}

}  // namespace culvert
