#include "orchestrator/dbt/loaded_stream.hpp"

#include <algorithm>

#include "orchestrator/events/log.hpp"
#include "orchestrator/operations/sync.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert::orchestrator::dbt {
namespace {

std::vector<TableLayout> read_tables(const Inspection& inspection, const StreamId& id) {
  const auto stream = std::ranges::find(inspection.streams, id, &Inspection::Stream::id);
  if (stream == inspection.streams.end()) {
    throw Error(ErrorKind::protocol, "the destination did not describe stream '{}'", id.label());
  }
  return stream->layouts();
}

/// The tables that a `tables: raw` stream would have if it were typed. The destination refuses that
/// change for a table with rows, so we ask under a name that it does not know.
std::vector<TableLayout> typed_tables(Connector& destination, ConfiguredStream stream,
                                      const TableLayout& raw, const RunOptions& run) {
  const std::string stand_in = "dbt" + md5_hex(raw.name.name).substr(0, 8);
  const std::string name = raw.name.name.substr(std::string_view("_airbyte_raw_").size());
  stream.options.tables = TableSet::typed;
  stream.options.table = stand_in;
  std::vector<TableLayout> tables;
  try {
    tables = read_tables(destination.inspect({{stream}, run}), stream.id());
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::configuration) throw;
    destination.warnings().add(WarningCode::dbt_incomplete,
                               fmt::format("{} gets no models: {}", raw.name.name,
                                           replace_all(error.what(), stand_in, name)));
  }
  for (TableLayout& table : tables) {
    table.name.name = replace_all(table.name.name, stand_in, name);
    for (Column& column : table.columns) {
      if (column.part != Part::field) column.name = replace_all(column.name, stand_in, name);
    }
  }
  return tables;
}

}  // namespace

const TableLayout* LoadedStream::table(TableRole role) const { return find_table(tables, role); }

std::vector<LoadedStream> inspect_streams(Pipeline& pipeline) {
  const ConfiguredCatalog catalog = plan_sync(pipeline, {}).destination_catalog();
  const Inspection inspection = pipeline.destination().inspect(catalog);
  std::vector<LoadedStream> streams;
  for (const ConfiguredStream& settings : catalog.streams) {
    const auto warn = [&](std::string_view text) {
      pipeline.warnings().add(Warning::about(settings.id(), WarningCode::dbt_incomplete, text));
    };
    if (settings.options.tables == TableSet::existing) {
      warn("its table is your own, so it is left out. Declare it as a source yourself");
      continue;
    }
    LoadedStream& stream =
        streams.emplace_back(LoadedStream{settings, read_tables(inspection, settings.id())});
    const TableLayout* raw = stream.table(TableRole::raw);
    if (raw == nullptr) continue;
    if (settings.options.soft_deletes) {
      warn("it gets no models, because its raw table does not say all that `deletes: soft` keeps");
      continue;
    }
    stream.modelled = stream.table(TableRole::final) != nullptr
                          ? stream.tables
                          : typed_tables(pipeline.destination(), settings, *raw, catalog.options);
    std::erase_if(stream.modelled, [](const TableLayout& table) {
      return table.role != TableRole::final && table.role != TableRole::child;
    });
  }
  return streams;
}

}  // namespace culvert::orchestrator::dbt
