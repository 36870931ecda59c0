#include "orchestrator/cli/preview.hpp"

#include "orchestrator/cli/terminal.hpp"
#include "orchestrator/events/wording.hpp"
#include "orchestrator/plan/field_names.hpp"
#include "orchestrator/run/run_report.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {

void print_preview(const Preview& planned, Pipeline& pipeline, const Arguments& arguments) {
  Json streams = Json::array();
  Table table({"STREAM", "READ", "WRITE", "CURSOR", "KEY", "FROM", "EXCLUDED", "HASHED", "TABLES"});
  for (const StreamPreview& preview : planned.streams) {
    const ConfiguredStream& stream = preview.stream;
    const auto key = is_keyed(stream.load_mode()) ? stream.primary_key : std::vector<FieldPath>();
    std::vector<std::string> tables;
    for (const TableLayout& layout : preview.tables) tables.push_back(layout.name.label());
    const std::string read(to_string(stream.sync_mode));
    const std::string write(write_mode_names[preview.write]);
    const char* const start = preview.resumes ? "saved state" : "the start";

    table.add({stream.id().label(), read, write, dotted(stream.cursor), dotted(key),
               stream.incremental() ? start : "", first_few(dotted_each(stream.options.withheld)),
               first_few(dotted_each(stream.options.hashed)), first_few(tables)});
    streams.push_back(
        stream_json(stream.id())
            .set("read", read)
            .set("write", write)
            .set("cursor", stream.cursor.empty() ? Json() : Json(dotted(stream.cursor)))
            .set("key", dotted_each(key))
            .set("resumes", preview.resumes)
            .set("excluded", dotted_each(stream.options.withheld))
            .set("hashed", dotted_each(stream.options.hashed))
            .set("tables", tables));
  }
  Table changes({"STREAM", "SCHEMA CHANGE", "FIELD", "FROM", "TO"});
  for (const Json& each : planned.schema_changes.items()) {
    changes.add({each["stream"].text(), each["change"].text(), each["field"].text(),
                 each["from"].text(), each["to"].text()});
  }
  const std::string text =
      table.render() + (planned.schema_changes.items().empty() ? "" : "\n" + changes.render());
  print_result(arguments,
               Json::object({{"status", "planned"},
                             {"streams", streams},
                             {"error", {}},
                             {"connection", pipeline.connection().name},
                             {"warnings", pipeline.warnings().to_json()},
                             {"schema_changes", planned.schema_changes}}),
               text + "\nThis was a dry run: no rows were read or written.\n");
}

}  // namespace culvert::orchestrator
