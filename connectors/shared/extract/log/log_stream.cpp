#include "connectors/shared/extract/log/log_stream.hpp"

#include <algorithm>

#include "connectors/shared/extract/read.hpp"

namespace culvert::extract {
namespace {

/// Whether --full-refresh can read the tables again. It takes all the streams, since they share a
/// state, and would double an append's rows.
bool can_refresh(const ConfiguredCatalog& catalog) {
  return std::ranges::none_of(catalog.streams, [](const ConfiguredStream& stream) {
    return stream.incremental() && stream.load_mode() == LoadMode::append;
  });
}

}  // namespace

std::string restart_advice(const ConfiguredCatalog& catalog) {
  return fmt::format(
      "Run `culvert reset` to read the tables from the start{}",
      can_refresh(catalog) ? ", or `culvert sync --full-refresh` to keep history" : "");
}

LogStream::LogStream(const ConfiguredStream& configured, const ConfiguredCatalog& catalog,
                     const Json& saved, Emitter& out)
    : configured_(configured),
      refreshable_(can_refresh(catalog)),
      out_(out),
      stale_(saved["stale"].boolean()),
      warnings_(id(), saved["warnings"], out) {}

void LogStream::choose_key(Table& table) const {
  if (!configured_.primary_key.empty()) table.key.clear();
  for (const FieldPath& path : configured_.primary_key) {
    if (path.size() != 1) {
      throw Error(ErrorKind::configuration,
                  "with `replication: cdc` a key is made of whole columns, and '{}' is not one",
                  join(path, "."));
    }
    table.key.push_back(path[0]);
  }
}

void LogStream::narrow(Table& table) const {
  if (!configured_.options.selection.where.empty()) {
    table.hints.incremental_problem = "the log cannot be read with `where`. Use `filter:`";
  }
  table.narrow_to(configured_);
}

void LogStream::fall_behind(const Lapse& lapse) {
  if (!reported_.insert(lapse.reason).second) return;
  if (keyed()) {
    stale_ = true;
    return out_.warn(Warning::about(id(), WarningCode::table_reread,
                                    lapse.reason + ", so the table is read again"));
  }
  // Reading the table again would double its rows.
  if (!lapse.hides_changes) {
    return warnings_.add(Warning::about(
        id(), WarningCode::columns_changed,
        fmt::format("{}, and the log does not say which rows that changed. To start again, {}",
                    lapse.reason, reread_advice())));
  }
  if (out_.accepts({WarningCode::missed_changes, id()})) return;
  throw Error(ErrorKind::configuration,
              "{}: {}, so changes may be missing. To start again, {}. To carry on without them, "
              "run once with --accept missed_changes",
              stream_context(id()), lapse.reason, reread_advice());
}

void LogStream::begin_snapshot(const Position& position) {
  const Table& table = source_table();
  warnings_.clear();
  for (const Warning& warning : table.warnings) {
    // The log never brings the rows that this read does not see.
    if (warning.partial_read) {
      warnings_.add(warning);
    } else {
      out_.warn(warning);
    }
  }
  send_estimate(table, out_);
  // The destination may hold keys from before, and those that this read lacks are gone.
  if (keyed()) out_.send(Truncation{id(), position.to_json()}.to_message());
}

std::int64_t LogStream::read_snapshot(const Lane& lane, const Slice& slice,
                                      Position position) const {
  position.advance();
  std::string ending;
  position.append_members(ending, false);
  ending += '}';

  RecordWriter writer(lane.out, id());
  std::int64_t count = 0;
  for (const auto rows = lane.database.scan(source_table(), nullptr, slice); rows->next();
       ++count) {
    std::string& line = writer.begin();
    rows->append_record(line);
    line.pop_back();
    line.append(ending, line.back() == '{' ? 1 : 0);
    writer.end();
  }
  return count;
}

void LogStream::end_snapshot() {
  stale_ = false;
  start_at_snapshot();
}

Json LogStream::state_json() const {
  if (!has_position()) return {};
  Json json = table_state();
  if (stale_) json.set("stale", true);
  if (Json warnings = warnings_.to_json(); !warnings.is_null())
    json.set("warnings", std::move(warnings));
  return json;
}

std::string LogStream::reread_advice() const {
  return "run " + command_for("reset", id()) +
         (refreshable_ ? ", or `culvert sync --full-refresh` to keep its history" : "");
}

Error LogStream::gap_error(std::string_view reason) const {
  return {ErrorKind::configuration, "{}: {}, so changes are missing. To read it from the start, {}",
          stream_context(id()), reason, reread_advice()};
}

}  // namespace culvert::extract
