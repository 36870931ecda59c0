#include "connectors/shared/extract/continuity.hpp"

#include <algorithm>

#include "connectors/shared/extract/column_history.hpp"
#include "support/digest.hpp"

namespace culvert::extract {

Continuity::Continuity(const ConfiguredStream& stream, const Table& table, Database& database,
                       const Json& state, Emitter& out)
    : stream_(stream),
      table_(table),
      database_(database),
      identity_(database.identity()),
      state_(state),
      warnings_(stream.id(), state["warnings"], out),
      columns_(remember_columns(table, state["columns"])) {
  // Whoever can read the state need not learn the source's paths.
  for (std::string& sign : identity_.signs) sign = md5_hex(sign).substr(0, 16);
  warnings_.repeat();
  for (const Warning& warning : table.warnings) {
    if (warning.partial_read) warnings_.add(warning);
  }
}

void Continuity::check_columns(const Ties& saved,
                               const std::function<bool(const SourceColumn&)>& has_old_values,
                               const std::function<bool()>& has_gone_back) {
  if (!saved.columns.is_object()) return;  // Nothing has been read, or the state was set by hand.
  const bool rewritten = state_.contains("files") && state_["files"] != table_.files &&
                         !(saved.horizon && database_.has_row_before(table_, *saved.horizon));
  std::vector<std::string> changes;
  for (const SourceColumn& column : table_.columns) {
    Json before = state_["columns"][column.name];
    // A state of version 1 knows only the names, and read every column in the usual way.
    if (before.is_null() && saved.columns.contains(column.name)) {
      before = Json::object({{"number", column.mark.number}});
    }
    const std::string change = !before.is_null()        ? silent_change(column, before, rewritten)
                               : has_old_values(column) ? "is new or renamed"
                                                        : "";
    if (!change.empty()) changes.push_back(fmt::format("'{}' {}", column.name, change));
  }
  if (changes.empty()) return;
  // Reading again would end the warning, and leave the rows that the table has lost.
  const std::string advice =
      has_gone_back() ? "run " + command_for("reset", stream_.id()) : reread_advice(stream_);
  warnings_.add(Warning::about(
      stream_.id(), WarningCode::columns_changed,
      fmt::format("the column {}. Rows that are behind the cursor do not get those values; to load "
                  "them, {}",
                  some_of(changes), advice)));
}

void Continuity::check_source(bool found_sent_row) {
  const std::vector<std::string> saved = state_["source"].texts();
  const bool same = std::ranges::find_first_of(saved, identity_.signs) != saved.end();
  if (same || saved.empty() || identity_.signs.empty()) {
    // Some tools build a table again for every change, so a new one is no cause by itself.
    const Json& before = state_["incarnation"];
    if (found_sent_row || before.is_null() || before == table_.incarnation) return;
    return warnings_.add(Warning::about(
        stream_.id(), WarningCode::other_source,
        "it was replaced or redefined, and lacks the last rows that were sent. Its rows behind the "
        "cursor are not loaded, and those that it has lost stay. To start again, run " +
            command_for("reset", stream_.id())));
  }
  if (found_sent_row && !identity_.certain) return;
  warnings_.add(Warning::about(
      stream_.id(), WarningCode::other_source,
      fmt::format(
          "its saved cursor comes from another database, so this one's older rows are not "
          "loaded. Give each source a connection name and a table of its own, or run {}. If "
          "the same data has only moved, run once with --accept other_source",
          command_for("reset", stream_.id()))));
}

void Continuity::add_to(Json& state) const {
  state.set("source", identity_.signs).set("files", table_.files).set("columns", columns_);
  if (!table_.incarnation.empty()) state.set("incarnation", table_.incarnation);
  if (Json warnings = warnings_.to_json(); !warnings.is_null()) {
    state.set("warnings", std::move(warnings));
  }
}

}  // namespace culvert::extract
