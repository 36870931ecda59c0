#include "orchestrator/cli/dry_run.hpp"

#include <algorithm>

#include "orchestrator/plan/field_names.hpp"
#include "orchestrator/run/sync_run.hpp"
#include "orchestrator/terminal/format.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

std::vector<std::string> table_names(const Inspection& inspection, const StreamId& stream) {
  std::vector<std::string> names;
  const auto found = std::ranges::find(inspection.streams, stream, &Inspection::Stream::id);
  if (found == inspection.streams.end()) return names;
  for (const Json& table : found->tables.items()) {
    names.push_back(StreamId{table["name"].text(), table["schema"].text()}.label());
  }
  return names;
}

}  // namespace

int dry_run(Pipeline& pipeline, const SyncOptions& options, const Arguments& arguments) {
  const SyncPlan plan = plan_sync(pipeline, options);
  if (!plan.refusals().empty()) throw Error(plan.refusals()[0].error);
  Inspection inspection = make_state_keeper(pipeline)->inspect(plan.destination_catalog());
  const SavedState state = plan.state_to_resume(inspection.state);
  if (plan.capabilities().inspect && !plan.capabilities().state) {
    inspection = pipeline.destination().inspect(plan.destination_catalog());
  }

  pipeline.warnings().require_none();
  Json streams = Json::array();
  Table table({"STREAM", "READ", "WRITE", "CURSOR", "KEY", "FROM", "EXCLUDED", "HASHED", "TABLES"});
  for (const PlannedStream& planned : plan.streams()) {
    const ConfiguredStream& stream = planned.for_destination;
    const StreamId& id = stream.id();
    const bool resumes =
        stream.incremental() && (!state.of(id).is_null() || !state.shared.is_null());
    const auto key = is_keyed(stream.load_mode()) ? stream.primary_key : std::vector<FieldPath>();
    const std::vector<std::string> tables = table_names(inspection, id);
    const std::string read(to_string(stream.sync_mode));
    const std::string write(write_mode_names[planned.write]);
    table.add({id.label(), read, write, dotted(stream.cursor), dotted(key),
               !stream.incremental() ? ""
               : resumes             ? "saved state"
                                     : "the start",
               dotted(stream.options.withheld), dotted(stream.options.hashed), join(tables, ", ")});
    streams.push_back(
        stream_json(id)
            .set("read", read)
            .set("write", write)
            .set("cursor", stream.cursor.empty() ? Json() : Json(dotted(stream.cursor)))
            .set("key", dotted_each(key))
            .set("resumes", resumes)
            .set("excluded", dotted_each(stream.options.withheld))
            .set("hashed", dotted_each(stream.options.hashed))
            .set("tables", tables));
  }
  print_result(arguments,
               Json::object({{"status", "planned"},
                             {"streams", streams},
                             {"error", {}},
                             {"connection", pipeline.connection().name},
                             {"warnings", pipeline.warnings().to_json()}}),
               table.render() + "\nThis was a dry run: no rows were read or written.\n");
  return exit_done;
}

}  // namespace culvert::orchestrator
