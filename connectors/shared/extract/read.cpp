#include "connectors/shared/extract/read.hpp"

#include "connectors/shared/extract/cursor.hpp"
#include "connectors/shared/extract/incremental_read.hpp"

namespace culvert::extract {
namespace {

/// A stream that has passed its checks.
struct Reading {
  Table table;
  std::vector<Slice> slices;
};

Reading prepare(Database& database, const ConfiguredStream& stream, const Json& state) {
  Table table = database.describe(stream);
  table.narrow_to(stream);
  if (stream.incremental()) Cursor(stream, table).load(state);
  return {std::move(table)};
}

/// Of a backfill; otherwise empty.
std::optional<CursorRange> selected_range(const Table& table) {
  using Kind = CursorRange::Kind;
  const auto& [sql, where, field, from, to, limit] = table.selection;
  if (!from && !to) return std::nullopt;
  const SourceColumn* const cursor = table.column(field);
  if (cursor == nullptr || !cursor->usable_as_cursor) {
    throw Error(ErrorKind::configuration, "'{}' cannot be a cursor. Choose another", field);
  }
  if (from && to) return CursorRange{*cursor, Kind::behind, to, *from};
  return from ? CursorRange{*cursor, Kind::from, from} : CursorRange{*cursor, Kind::before, to};
}

bool can_slice(const ConfiguredStream& stream, const Table& table, const Json& state,
               const Lanes& lanes) {
  if (stream.incremental()) return !lanes.keeps_order() && can_read_in_slices(stream, table, state);
  return !table.selection.limit && !selected_range(table);
}

/// `lanes` is used only if there are slices.
void read_stream(const Lane& lane, Lanes& lanes, const ConfiguredStream& stream,
                 const Reading& reading, const Json& state) {
  const Table& table = reading.table;
  for (const Warning& warning : table.warnings) lane.out.warn(warning);
  const auto read_rows = [&](const Lane& own, const CursorRange* range, const Slice& slice) {
    RecordWriter writer(own.out, table.id);
    write_rows(*own.database.scan(table, range, slice), writer);
  };
  SlicedRead read_slices;
  if (!reading.slices.empty()) {
    read_slices = [&](const CursorRange* range) {
      lanes.run(reading.slices.size(), [&](std::size_t slice, const Lane& own) {
        read_rows(own, range, reading.slices[slice]);
      });
    };
  }
  if (stream.incremental()) {
    return read_incrementally(lane.database, stream, table, state, lane.out, read_slices);
  }
  send_estimate(table, lane.out);
  const std::optional<CursorRange> range = selected_range(table);
  read_slices ? read_slices(nullptr) : read_rows(lane, range ? &*range : nullptr, {});
}

}  // namespace

void read_catalog(Lanes& lanes, const ConfiguredCatalog& catalog, const SavedState& state) {
  const SavedState start = catalog.options.ignore_state ? SavedState() : state;
  std::vector<std::optional<Reading>> readings;
  for (const ConfiguredStream& stream : catalog.streams) {
    std::optional<Reading>& reading = readings.emplace_back();
    const Json& saved = start.of(stream.id());
    try {
      reading = prepare(lanes.main().database, stream, saved);
      if (can_slice(stream, reading->table, saved, lanes)) {
        reading->slices = lanes.slices(stream, reading->table);
      }
    } catch (const Error& error) {
      // Otherwise it fails again in its turn.
      if (!catalog.options.continue_on_error) throw error.within(stream_context(stream.id()));
    }
  }

  const auto read = [&](std::size_t index, const Lane& lane) {
    const ConfiguredStream& stream = catalog.streams[index];
    lane.out.read_stream(stream.id(), catalog.options, [&] {
      const Json& saved = start.of(stream.id());
      const Reading reading =
          readings[index] ? std::move(*readings[index]) : prepare(lane.database, stream, saved);
      read_stream(lane, lanes, stream, reading, saved);
    });
  };
  // Each large table has all the lanes in its turn, and then each other table has one.
  std::vector<std::size_t> whole;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    readings[i] && !readings[i]->slices.empty() ? read(i, lanes.main()) : whole.push_back(i);
  }
  lanes.run(whole.size(), [&](std::size_t task, const Lane& lane) { read(whole[task], lane); });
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

void pass_over_if_denied(Table& table, Emitter& out) {
  if (table.hints.named_only || table.hints.problem.empty()) return;
  table.hints.named_only = true;
  out.warn(Warning::about(table.id, WarningCode::table_denied,
                          "it is left out, because " + table.hints.problem));
}

void require_known_state_version(const Json& state) {
  if (state["version"].integer().value_or(1) <= state_version) return;
  throw Error(ErrorKind::configuration,
              "the saved state has version {}, and this release reads up to version {}. Upgrade "
              "Culvert",
              state["version"].text(), state_version);
}

}  // namespace culvert::extract
