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
    Capabilities{.state = true, .reset = true}.add_to(spec);
    return spec;
  }

  void check(const Json& config, Emitter& /*out*/) override {
    const Store store(config);
    const Target target = Target::from_json(config);
    target.require_place(store);
    const Lake readable(store, target);
    require_write_access(store, target);
  }

  Inspection inspect(const Json& config, const ConfiguredCatalog& catalog) override {
    const Store store(config);
    const Target target = Target::from_json(config);
    target.require_place(store);
    Lake lake(store, target);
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
    if (!syncs && options.action != RunAction::reset && options.action != RunAction::set_state)
      throw Error(ErrorKind::configuration, "a lake can only be synced or reset");
    const Store store(config);
    const Target target = Target::from_json(config);
    require_write_access(store, target);
    Lake lake(store, target);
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
