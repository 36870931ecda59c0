#include "connectors/shared/load/finalizer.hpp"

#include <algorithm>

namespace culvert {

Finalizer::Finalizer(Warehouse& warehouse, const LoadPlan& plan, const StagedStream& staged,
                     std::string run_time)
    : warehouse_(warehouse),
      dialect_(warehouse.dialect()),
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

StreamResult Finalizer::finalize(bool merges, const std::optional<Cutoff>& cutoff) {
  if (plan_.replaces()) clear_tables();
  for (std::size_t i = 0; i < tables_.size(); ++i) {
    if (tables_[i].role == TableRole::history) {
      if (!merges && tables_[i].in_use) start_history(i);
    } else if (staging_of(i).empty()) {
      continue;
    } else if (merges && plan_.mirrors_final(tables_[i])) {
      require_all_staged(warehouse_, *staged_[i]);
    } else {
      move_all_rows(i);
    }
  }
  if (merges) {
    merge(cutoff);
  } else {
    result_.inserted = staged_[root_]->rows;
  }
  return result_;
}

/// By DELETE: after a TRUNCATE or a rename, readers with an older snapshot would see no rows.
void Finalizer::clear_tables() {
  for (std::size_t i = 0; i < tables_.size(); ++i) {
    if (is_adopted(staged_[i])) continue;
    const auto rows = warehouse_.execute("DELETE FROM " + dialect_.table(tables_[i].name), {});
    if (i == root_) result_.deleted = rows;
  }
}

void Finalizer::move_all_rows(std::size_t table) {
  const TableLayout& layout = tables_[table];
  if (is_adopted(staged_[table])) {
    if (!warehouse_.has_stayed_up()) require_all_staged(warehouse_, *staged_[table]);
    return;
  }

  // Without a column list, a database may copy whole records and decode none.
  const bool same_columns = std::ranges::equal(warehouse_.describe(layout.name).columns,
                                               layout.columns, {}, {}, &Column::name);
  const std::string columns = dialect_.column_list(layout.columns);
  const std::string sql = fmt::format(
      "INSERT INTO {} {} SELECT {} FROM {}", dialect_.table(layout.name),
      same_columns ? "" : "(" + columns + ")", same_columns ? "*" : columns, staging_of(table));
  // A user's trigger may route or drop rows, so a low count alone proves no loss.
  if (warehouse_.execute(sql, {}) != staged_[table]->rows)
    require_all_staged(warehouse_, *staged_[table]);
}

void Finalizer::start_history(std::size_t table) {
  if (is_adopted(staged_[table])) return move_all_rows(table);
  const MergeSql sql(dialect_, plan_, staging_of(root_));
  warehouse_.execute(sql.insert_first_versions(dialect_.table(tables_[table].name)), {});
}

/// A server crash empties unlogged tables, and can undo the last loads into others. A pooler can
/// hide the crash from us.
void require_all_staged(Warehouse& warehouse, const StagedTable& staged) {
  const Dialect& dialect = warehouse.dialect();
  if (!dialect.sql_traits().recounts_staging) return;
  const std::int64_t found =
      query_count(warehouse, "SELECT count(*) FROM " + dialect.staging_table(staged.table.name));
  if (found == staged.rows) return;
  throw Error(ErrorKind::transient,
              "staging table '{}' holds {} of the {} rows sent; the server may have restarted. Run "
              "the sync again",
              staged.table.name.label(), found, staged.rows);
}

void Finalizer::merge(const std::optional<Cutoff>& cutoff) {
  const std::string staging = staging_of(root_);
  const MergeSql sql(dialect_, plan_, staging);
  const LoadMode mode = plan_.settings().mode;
  if (cutoff && cutoff->follows_all_stored &&
      !warehouse_.query(sql.select_later(), cutoff->position).empty()) {
    throw Error(ErrorKind::data,
                "its stored rows come from a later position than the source's log has reached, so "
                "they would hide the new ones. If the source was restored or replaced, run "
                "`culvert reset`");
  }
  if (!staging.empty()) {
    warehouse_.analyze(staging, "_airbyte_unique_key, _airbyte_ab_id");
    if (cutoff && keeps_history(mode))
      warehouse_.execute(sql.close_unplaced_versions(), {cutoff->cursor});
    const bool is_soft = plan_.settings().soft_deletes;
    if (is_soft && find(sql, sql.find_last_values())) replace_current_rows(sql);
    if (find(sql, keeps_history(mode) ? sql.find_versions() : sql.find_latest())) {
      if (keeps_history(mode)) {
        warehouse_.execute(sql.end_preceding_versions(), {});
        warehouse_.execute(sql.insert_versions(), {});
      }
      replace_current_rows(sql);
    }
    const bool had_history = keeps_history(mode) && !plan_.starts_empty;
    if (had_history && find(sql, sql.find_unlisted())) replace_current_rows(sql);
    if (is_soft && find(sql, sql.find_marks())) {
      result_.deleted += query_count(warehouse_, sql.count_unmarked());
      warehouse_.execute(sql.mark_deleted(), {});
    }
  }
  if (mode == LoadMode::snapshot_history && find(sql, sql.find_absent())) {
    close_keys(sql, run_time_);
  }
  if (cutoff && find(sql, sql.find_older(), cutoff->position)) {
    close_keys(sql, plan_.settings().cursor.empty() ? run_time_ : cutoff->cursor);
  }
}

bool Finalizer::find(const MergeSql& sql, const std::string& statement, const SqlRow& parameters) {
  for (const std::string& step : sql.prepare_work()) warehouse_.execute(step, {});
  if (warehouse_.execute(statement, parameters) == 0) return false;
  warehouse_.analyze(sql.work_table(), "unique_key, ab_id, is_new, is_last, is_deleted");
  return true;
}

void Finalizer::replace_current_rows(const MergeSql& sql) {
  const std::int64_t updated = query_count(warehouse_, sql.count_updated());
  // The other tables find their rows through the final one, so it goes last.
  for (std::size_t i = 0; i < tables_.size(); ++i) {
    if (i != root_ && plan_.mirrors_final(tables_[i]))
      warehouse_.execute(sql.delete_outgoing(tables_[i]), {});
  }
  result_.deleted += warehouse_.execute(sql.delete_outgoing(tables_[root_]), {}) - updated;
  result_.updated += updated;

  for (std::size_t i = 0; i < tables_.size(); ++i) {
    const std::string staging = staging_of(tables_[i].role == TableRole::deleted ? root_ : i);
    if (staging.empty() || !tables_[i].in_use || !plan_.mirrors_final(tables_[i])) continue;
    const std::int64_t rows = warehouse_.execute(sql.insert_incoming(tables_[i], staging), {});
    if (i == root_) result_.inserted += rows - updated;
  }
}

void Finalizer::close_keys(const MergeSql& sql, const SqlValue& end) {
  if (keeps_history(plan_.settings().mode)) warehouse_.execute(sql.close_versions(), {end});
  if (!plan_.settings().soft_deletes) return replace_current_rows(sql);
  result_.deleted += warehouse_.execute(sql.mark_closed(), {run_time_});
}

std::string Finalizer::staging_of(std::size_t table) const {
  return staging_name(dialect_, staged_[table]);
}

}  // namespace culvert
