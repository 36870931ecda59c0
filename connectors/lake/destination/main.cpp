#include "connectors/lake/destination/lake_run.hpp"
#include "connectors/lake/destination/plan.hpp"
#include "connectors/lake/store/file_systems.hpp"
#include "connectors/sdk/connector.hpp"
#include "support/digest.hpp"

namespace culvert::lake {
namespace {

std::vector<StateRow> states_of(const Manifest& manifest, const std::string& connection) {
  const auto found = manifest.states.find(connection);
  return found == manifest.states.end() ? std::vector<StateRow>() : found->second;
}

/// Of upkeep, a lake has only what rewrites no part.
void require_supported(const ConfiguredCatalog& catalog) {
  if (compares(catalog.options.action)) {
    throw Error(ErrorKind::configuration,
                "a lake cannot be compared with its source. Copy it into a database first");
  }
  if (catalog.options.action == RunAction::erase) {
    throw Error(ErrorKind::configuration,
                "a lake's parts are never rewritten, so nothing can be erased from them. Run "
                "`culvert reset`, and load the stream again");
  }
  for (const ConfiguredStream& stream : catalog.streams) {
    if (stream.options.keep_raw_millis || stream.options.keep_history_millis)
      throw Error(ErrorKind::configuration,
                  "a lake has no `keep_raw` or `keep_history`. Remove them");
  }
}

/// Only trying shows whether credentials may write.
void require_write_access(const Store& store, const Target& target) {
  if (store.is_local() || target.is_one_file()) return;
  const std::string probe = fmt::format("{}{}probe-{}.tmp", target.path, own_folder, random_hex(8));
  store.write(probe, "\n");
  store.remove(probe);
}

Inspection::Stream describe(const LoadPlan& plan, const StateRow& row, const Target& target,
                            const Store& store, const ConfiguredCatalog& catalog) {
  Inspection::Stream stream{plan.id(), row.version, plan.restarts ? "" : row.run_id, Json::array()};
  stream.has_rows =
      target.is_one_file() ? store.find(target.path).has_value() : plan.before.settings.has_value();
  if (plan.before.settings) stream.fields = plan.before.settings->choice.to_json();
  const bool syncs = catalog.options.action == RunAction::sync;
  for (TableLayout table : (syncs ? plan.after : plan.before).tables) {
    table.name.name = target.path + (target.is_one_file() ? "" : folder_name(plan));
    table.exists = stream.has_rows;
    stream.tables.push_back(table.to_description());
  }
  return stream;
}

class LakeDestination : public Destination {
 public:
  Json spec() const override {
    Json spec = Target::spec();
    Capabilities{.state = true, .reset = true, .upkeep = true}.add_to(spec);
    return spec;
  }

  void check(const Json& config, Emitter& /*out*/) override {
    const Store store(config);
    const Target target = Target::from_json(config);
    target.require_place(store);
    const RunOptions options;
    const Lake readable(store, target, options);
    require_write_access(store, target);
  }

  Inspection inspect(const Json& config, const ConfiguredCatalog& catalog) override {
    const Store store(config);
    const Target target = Target::from_json(config);
    target.require_place(store);
    require_supported(catalog);
    Lake lake(store, target, catalog.options);
    std::vector<Warning> warnings;
    // That run has died in its commit. If we say that it counts, its files must be in place.
    if (!catalog.options.run_id.empty()) {
      if (target.is_one_file())
        throw Error(ErrorKind::commit_unknown, "{} is either the old file or the new", target.path);
      lake.confirm();
      warnings = lake.settle();
    }
    const Manifest& manifest = lake.manifest();
    const std::string& connection = catalog.options.connection;
    if (catalog.streams.empty()) {
      std::vector<StreamLayout> layouts;
      for (const auto& entry : manifest.folders) layouts.push_back(entry.second.layout);
      return inspect_connection(states_of(manifest, connection), layouts, connection);
    }

    std::vector<LoadPlan> plans = plan_folders(catalog, target, manifest, store);
    RunState state(states_of(manifest, connection), plans);
    if (!catalog.options.look_for_rows) state.require_no_gap(catalog.options);
    Inspection inspection{state.current(), state.shared_row().version, {}, std::move(warnings)};
    for (const LoadPlan& plan : plans) {
      inspection.streams.push_back(describe(plan, state.row(plan), target, store, catalog));
      std::ranges::copy(plan.warnings, std::back_inserter(inspection.warnings));
    }
    return inspection;
  }

  void write(const Json& config, const ConfiguredCatalog& catalog, MessageReader& input,
             Emitter& out) override {
    RunOptions options = catalog.options;
    if (options.run_id.empty()) options.run_id = random_hex(8);
    const bool syncs = options.action == RunAction::sync;
    require_supported(catalog);
    const Store store(config);
    const Target target = Target::from_json(config);
    Lake lake(store, target, options);
    if (options.action == RunAction::remove)
      return remove_connection(lake, target, options, input, out);
    require_write_access(store, target);
    if (!lake.manifest().is_settled()) {
      lake.confirm();
      for (const Warning& warning : lake.settle()) out.warn(warning);
    }
    std::vector<LoadPlan> plans = plan_folders(catalog, target, lake.manifest(), store);
    RunState state(states_of(lake.manifest(), options.connection), plans);
    state.require_versions(options);
    state.require_no_gap(options);
    if (!syncs || options.ignore_state) state.clear(options.action);
    for (const LoadPlan& plan : plans) {
      for (const Warning& warning : plan.warnings) out.warn(warning);
    }
    out.send(ready_message());
    (syncs ? sync : edit)({store, target, lake, options, plans, state}, input, out);
  }
};

}  // namespace
}  // namespace culvert::lake

int main(int argc, char** argv) {
  culvert::lake::LakeDestination destination;
  const int code = culvert::run_connector(destination, argc, argv);
  culvert::lake::close_file_systems();
  return code;
}
