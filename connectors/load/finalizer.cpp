#include "connectors/load/finalizer.hpp"

#include <algorithm>

#include "connectors/load/migrator.hpp"
#include "protocol/decimal.hpp"
#include "support/digest.hpp"

namespace culvert {

Finalizer::Finalizer(Session& session, const StreamPlan& plan, const StagedStream& staged,
                     std::string run_time)
    : session_(session),
      dialect_(session.dialect()),
      plan_(plan),
      tables_(plan.after.tables),
      staged_(staged),
      run_time_(std::move(run_time)),
      result_{plan.id()} {
  for (std::size_t i = 0; i < tables_.size(); ++i) {
    if (!tables_[i].in_use) continue;
    if (tables_[i].role == TableRole::final) root_ = i;
    result_.tables.push_back(tables_[i].name.label());
  }
}

StreamResult Finalizer::finalize(const std::optional<Cutoff>& cutoff) {
  if (plan_.replaces) clear_tables();
  const bool keyed = is_keyed(plan_.settings().mode);
  for (std::size_t i = 0; i < tables_.size(); ++i) {
    if (staging_of(i).empty()) continue;
    if (keyed && mirrors_final(tables_[i])) {
      count_staged_rows(i);
    } else {
      move_all_rows(i);
    }
  }
  if (keyed) {
    merge(cutoff);
  } else {
    result_.inserted = staged_[root_]->rows;
  }
  drop_doomed_columns();
  return result_;
}

/// By DELETE: after a TRUNCATE or a rename, readers with an older snapshot would see no rows.
void Finalizer::clear_tables() {
  for (std::size_t i = 0; i < tables_.size(); ++i) {
    if (is_adopted(staged_[i])) continue;
    const auto rows = session_.execute("DELETE FROM " + dialect_.table(tables_[i].name), {});
    if (i == root_) result_.deleted = rows;
  }
}

void Finalizer::move_all_rows(std::size_t table) {
  const TableLayout& layout = tables_[table];
  if (is_adopted(staged_[table])) {
    count_staged_rows(table);
    session_.adopt(staged_[table]->table.name, layout.name);
    return;
  }
  // Without a column list, SQLite copies whole records and decodes none.
  const bool same_columns = std::ranges::equal(session_.describe(layout.name).columns,
                                               layout.columns, {}, {}, &Column::name);
  const std::string columns = column_list(layout.columns);
  const std::string sql = fmt::format(
      "INSERT INTO {} {} SELECT {} FROM {}", dialect_.table(layout.name),
      same_columns ? "" : "(" + columns + ")", same_columns ? "*" : columns, staging_of(table));
  // A user's trigger may route or drop rows, so a low count alone proves no loss.
  if (session_.execute(sql, {}) != staged_[table]->rows) count_staged_rows(table);
}

/// A server crash empties unlogged tables, and a pooler can hide the crash from us.
void Finalizer::count_staged_rows(std::size_t table) {
  const std::int64_t found = count("SELECT count(*) FROM " + staging_of(table));
  if (found == staged_[table]->rows) return;
  throw Error(ErrorKind::transient,
              "staging table '{}' holds {} of the {} rows sent; the server may have restarted. Run "
              "the sync again",
              staged_[table]->table.name.label(), found, staged_[table]->rows);
}

void Finalizer::merge(const std::optional<Cutoff>& cutoff) {
  const std::string staging = staging_of(root_);
  const MergeSql sql(dialect_, plan_, staging);
  const LoadMode mode = plan_.settings().mode;
  if (cutoff && cutoff->follows_all_stored &&
      !session_.query(sql.select_later(), cutoff->position).empty()) {
    throw Error(ErrorKind::data,
                "its stored rows come from a later position than the source's log has reached, so "
                "they would hide the new ones. If the source was restored or replaced, run "
                "`culvert reset`");
  }
  if (!staging.empty()) {
    session_.analyze(staging, "_airbyte_unique_key, _airbyte_ab_id");
    if (find(sql, keeps_history(mode) ? sql.find_versions() : sql.find_latest())) {
      if (keeps_history(mode)) {
        session_.execute(sql.end_preceding_versions(), {});
        session_.execute(sql.insert_versions(), {});
      }
      replace_current_rows(sql);
    }
    create_indexes();
    const bool had_history = keeps_history(mode) && plan_.before.settings && !plan_.replaces;
    if (had_history && find(sql, sql.find_unlisted())) replace_current_rows(sql);
  }
  if (mode == LoadMode::snapshot_history && find(sql, sql.find_absent())) {
    close_keys(sql, run_time_);
  }
  if (cutoff && find(sql, sql.find_older(), cutoff->position)) {
    close_keys(sql, plan_.settings().cursor.empty() ? run_time_ : cutoff->cursor);
  }
}

bool Finalizer::find(const MergeSql& sql, const std::string& statement, const SqlRow& parameters) {
  for (const std::string& step : sql.prepare_work()) session_.execute(step, {});
  if (session_.execute(statement, parameters) == 0) return false;
  session_.analyze(sql.work_table(), "unique_key, ab_id, is_new, is_last, is_deleted");
  return true;
}

void Finalizer::replace_current_rows(const MergeSql& sql) {
  const std::int64_t updated = count(sql.count_updated());
  // The other tables find their rows through the final one, so it goes last.
  for (std::size_t i = 0; i < tables_.size(); ++i) {
    if (i != root_ && mirrors_final(tables_[i]))
      session_.execute(sql.delete_outgoing(tables_[i]), {});
  }
  result_.deleted += session_.execute(sql.delete_outgoing(tables_[root_]), {}) - updated;
  result_.updated += updated;

  for (std::size_t i = 0; i < tables_.size(); ++i) {
    const std::string staging = staging_of(tables_[i].role == TableRole::deleted ? root_ : i);
    if (staging.empty() || !tables_[i].in_use || !mirrors_final(tables_[i])) continue;
    const std::int64_t rows = session_.execute(sql.insert_incoming(tables_[i], staging), {});
    if (i == root_) result_.inserted += rows - updated;
  }
}

void Finalizer::close_keys(const MergeSql& sql, const SqlValue& end) {
  if (keeps_history(plan_.settings().mode)) session_.execute(sql.close_versions(), {end});
  replace_current_rows(sql);
}

/// After the first rows, because building an index is much cheaper than growing one.
void Finalizer::create_indexes() {
  for (const TableLayout& table : tables_) {
    const bool needed = mirrors_final(table) || (table.role == TableRole::history && table.in_use);
    if (!needed || session_.describe(table.name).indexed) continue;
    const Column* key = table.column(Part::unique_key);
    const std::string& column = (key != nullptr ? key : table.column(Part::ab_id))->name;
    // Random, because a table that the user has renamed keeps its index's name.
    const std::string name =
        shortened(fmt::format("{}{}_{}", index_prefix, random_hex(4), table.name.name),
                  dialect_.traits().max_name_bytes);
    const bool unique = key != nullptr && table.role != TableRole::history;
    session_.alter(dialect_.create_index(name, table.name, column, unique));
    session_.analyze(dialect_.table(table.name), quote_identifier(column));
  }
}

void Finalizer::drop_doomed_columns() {
  for (const auto& [name, column] : plan_.doomed_columns) {
    const TableName table{plan_.after.target.schema, name};
    if (std::ranges::count(session_.describe(table).columns, column.name) == 0) continue;
    try {
      Savepoint savepoint(session_, true);
      session_.alter(fmt::format("ALTER TABLE {} DROP COLUMN {}", dialect_.table(table),
                                 quote_identifier(column.name)));
      savepoint.keep();
    } catch (const Error& error) {
      // SQLite refuses while any view at all is broken. The column holds only NULLs by now.
      if (error.kind() != ErrorKind::system) throw;
    }
  }
}

bool Finalizer::mirrors_final(const TableLayout& table) const {
  switch (table.role) {
    case TableRole::raw: return table.in_use && plan_.settings().mode == LoadMode::upsert;
    case TableRole::history: return false;
    case TableRole::deleted: return table.in_use;
    default: return true;
  }
}

std::string Finalizer::staging_of(std::size_t table) const {
  const auto& staged = staged_[table];
  return staged && staged->rows > 0 ? dialect_.staging_table(staged->table.name) : "";
}

std::int64_t Finalizer::count(const std::string& sql) {
  return parse_integer(session_.query(sql, {}).at(0).at(0).value_or("")).value_or(0);
}

}  // namespace culvert
