#include "connectors/mysql/source/cdc/captured_stream.hpp"

#include <algorithm>

#include "connectors/mysql/source/cdc/setup.hpp"
#include "connectors/shared/extract/read.hpp"

namespace culvert::mysql_source::cdc {

CapturedStream::CapturedStream(const ConfiguredStream& configured, const ConfiguredCatalog& catalog,
                               const Json& saved, const SharedState& shared, Emitter& out)
    : LogStream(configured, catalog, saved, out),
      shared_(shared),
      had_cascades_(saved["cascades"].boolean()) {
  if (saved.is_null()) return;
  try {
    layout_.emplace(saved);
  } catch (const Error& error) {
    throw error.within(extract::stream_context(id()));
  }
  if (saved["count"].integer() != shared.count) throw gap_error("the log was read on without it");
}

Json CapturedStream::table_state() const {
  return layout_->to_json().set("count", shared_.count).set("cascades", had_cascades_);
}

bool CapturedStream::has_guarded_key() const {
  const auto is_in_key = [&](const std::string& column) {
    return std::ranges::count(relation_.table.key, column) > 0;
  };
  return std::ranges::any_of(relation_.unique_keys, [&](const std::vector<std::string>& columns) {
    return std::ranges::all_of(columns, is_in_key);
  });
}

void CapturedStream::bind(const Relations& relations, const LogEnd& end, ForeignKeys& keys) {
  try {
    if (!relations.contains(id())) throw extract::missing_table_error();
    relation_ = relations.at(id());
    choose_key(relation_.table);
    relation_.table.hints.incremental_problem = problem_of(relation_, &end);
    narrow(relation_.table);
    cascades_ = keys.cascades_into(id());
    for (const Cascade& cascade : cascades_) {
      if (end.has_changes_of(cascade.parent.space) ||
          out().accepts({WarningCode::missed_changes, id()}))
        continue;
      throw Error(ErrorKind::configuration,
                  "foreign keys carry changes of '{}' into it, and the server leaves that database "
                  "out of the log. Change binlog_do_db or binlog_ignore_db, and restart it",
                  cascade.parent.label());
    }
  } catch (const Error& error) {
    throw error.within(extract::stream_context(id()));
  }
}

void CapturedStream::repeat_warnings() {
  if (!is_stale()) standing_warnings().repeat();
}

void CapturedStream::alter(const binlog::Statement& statement) {
  if (statement.drops_constraint && had_cascades_)
    miss_cascade("one of its constraints was dropped");
  had_cascades_ = had_cascades_ || statement.adds_cascade;
  if (!statement.obscure_clause.empty())
    return lose_track(fmt::format("it was altered with {}", abbreviated(statement.obscure_clause)));
  if (logged_columns().empty()) return;
  for (const binlog::ColumnChange& change : statement.columns) {
    if (const auto lapse = layout_->alter(change, relation_)) fall_behind(*lapse);
  }
  if (logged_columns().empty()) lose_track("its columns were rearranged");
}

/// A keyed stream will be read again, so it can do without the changes until then. An append takes
/// the table to have been as it is now, and fails if the log shows otherwise.
void CapturedStream::lose_track(const std::string& reason) {
  fall_behind({reason});
  keyed() ? layout_->lose_columns() : layout_->assume_columns(relation_);
}

void CapturedStream::miss_cascade(std::string_view cause) {
  // Reading a large table again after each delete elsewhere may be too dear.
  if (out().accepts({WarningCode::missed_changes, id()})) return;
  fall_behind({fmt::format("{}, and {}", cause, cascade_advice), true});
}

void CapturedStream::adopt_table() {
  if (const auto lapse = layout_->adopt(relation_)) fall_behind(*lapse);
  had_cascades_ = !cascades_.empty();
}

}  // namespace culvert::mysql_source::cdc
