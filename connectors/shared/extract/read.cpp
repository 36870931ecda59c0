#include "connectors/shared/extract/read.hpp"

#include "connectors/shared/extract/cursor.hpp"
#include "connectors/shared/extract/incremental_read.hpp"

namespace culvert::extract {
namespace {

Table checked_table(Database& database, const ConfiguredStream& stream, const Json& state) {
  Table table = database.describe(stream);
  table.narrow_to(stream);
  if (stream.incremental()) Cursor(stream, table).load(state);
  return table;
}

}  // namespace

void read_catalog(Database& database, const ConfiguredCatalog& catalog, const SavedState& state,
                  Emitter& out) {
  const SavedState start = catalog.options.ignore_state ? SavedState() : state;
  std::map<StreamId, Table> tables;
  for (const ConfiguredStream& stream : catalog.streams) {
    if (catalog.options.continue_on_error) break;
    try {
      tables[stream.id()] = checked_table(database, stream, start.of(stream.id()));
    } catch (const Error& error) {
      throw error.within(stream_context(stream.id()));
    }
  }
  for (const ConfiguredStream& stream : catalog.streams) {
    out.read_stream(stream.id(), catalog.options, [&] {
      const Json& saved = start.of(stream.id());
      const Table table = tables.contains(stream.id()) ? std::move(tables[stream.id()])
                                                       : checked_table(database, stream, saved);
      for (const Warning& warning : table.warnings) out.warn(warning);
      if (stream.incremental()) {
        read_incrementally(database, stream, table, saved, out);
      } else {
        read_table(database, table, out);
      }
    });
  }
}

void read_table(Database& database, const Table& table, Emitter& out) {
  send_estimate(table, out);
  RecordWriter writer(out, table.id);
  write_rows(*database.scan(table, nullptr), writer);
}

void write_rows(Rows& rows, RecordWriter& writer) {
  while (rows.next()) {
    rows.append_record(writer.begin());
    writer.end();
  }
}

void send_estimate(const Table& table, Emitter& out) {
  if (table.estimated_rows) out.send(EstimateTrace{table.id, *table.estimated_rows}.to_message());
}

std::string stream_context(const StreamId& stream) { return "stream '" + stream.label() + "'"; }

void announce_warnings(const Table& table, Emitter& out) {
  for (Warning warning : table.warnings) {
    warning.partial_read = false;
    out.warn(warning);
  }
}

void require_known_state_version(const Json& state) {
  if (state["version"].integer().value_or(1) <= state_version) return;
  throw Error(ErrorKind::configuration,
              "the saved state has version {}, and this release reads up to version {}. Upgrade "
              "Culvert",
              state["version"].text(), state_version);
}

}  // namespace culvert::extract
