#include "orchestrator/dbt/loaded_stream.hpp"

#include <algorithm>

#include "orchestrator/run/sync_run.hpp"
#include "orchestrator/terminal/log.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert::orchestrator::dbt {
namespace {

std::vector<Table> read_tables(const Inspection& inspection, const StreamId& id) {
  const auto stream = std::ranges::find(inspection.streams, id, &Inspection::Stream::id);
  if (stream == inspection.streams.end()) {
    throw Error(ErrorKind::protocol, "the destination did not describe stream '{}'", id.label());
  }
  std::vector<Table> tables;
  for (const Json& json : stream->tables.items()) {
    Table& table = tables.emplace_back(Table{.schema = json["schema"].text(),
                                             .name = json["name"].text(),
                                             .role = json["role"].text(),
                                             .path = json["path"].texts(),
                                             .exists = json["exists"].boolean()});
    for (const Json& column : json["columns"].items()) {
      table.columns.push_back({.name = column["name"].text(),
                               .part = column["part"].text(),
                               .path = column["path"].texts(),
                               .type = column["type"].text(),
                               .sql_type = column["sql_type"].text(),
                               .native = column["native"].text()});
    }
  }
  return tables;
}

/// The tables that a `tables: raw` stream would have if it were typed. The destination refuses that
/// change for a table with rows, so we ask under a name that it does not know.
std::vector<Table> typed_tables(Connector& destination, ConfiguredStream stream, const Table& raw,
                                const RunOptions& run) {
  const std::string stand_in = "dbt" + md5_hex(raw.name).substr(0, 8);
  const std::string name = raw.name.substr(std::string_view("_airbyte_raw_").size());
  stream.options.tables = TableSet::typed;
  stream.options.table = stand_in;
  std::vector<Table> tables;
  try {
    tables = read_tables(destination.inspect({{stream}, run}), stream.id());
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::configuration) throw;
    destination.warnings().add(
        WarningCode::dbt_incomplete,
        fmt::format("{} gets no models: {}", raw.name, replace_all(error.what(), stand_in, name)));
  }
  for (Table& table : tables) {
    table.name = replace_all(table.name, stand_in, name);
    for (Column& column : table.columns) {
      if (column.part != "field") column.name = replace_all(column.name, stand_in, name);
    }
  }
  return tables;
}

}  // namespace

const Column* Table::own(std::string_view part) const {
  const auto found = std::ranges::find(columns, part, &Column::part);
  return found == columns.end() ? nullptr : &*found;
}

const Column* Table::field(const FieldPath& field_path) const {
  const auto found = std::ranges::find(columns, field_path, &Column::path);
  return field_path.empty() || found == columns.end() ? nullptr : &*found;
}

const Table* LoadedStream::table(std::string_view role) const {
  const auto found = std::ranges::find(tables, role, &Table::role);
  return found == tables.end() ? nullptr : &*found;
}

std::vector<LoadedStream> inspect_streams(Pipeline& pipeline) {
  const ConfiguredCatalog catalog = plan_sync(pipeline, {}).destination_catalog();
  const Inspection inspection = pipeline.destination().inspect(catalog);
  std::vector<LoadedStream> streams;
  for (const ConfiguredStream& settings : catalog.streams) {
    LoadedStream& stream =
        streams.emplace_back(LoadedStream{settings, read_tables(inspection, settings.id())});
    const Table* raw = stream.table("raw");
    if (raw == nullptr) continue;
    stream.modelled = stream.table("final") != nullptr
                          ? stream.tables
                          : typed_tables(pipeline.destination(), settings, *raw, catalog.options);
    std::erase_if(stream.modelled, [](const Table& table) {
      return table.role != "final" && table.role != "child";
    });
  }
  return streams;
}

}  // namespace culvert::orchestrator::dbt
