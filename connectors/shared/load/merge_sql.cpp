#include "connectors/shared/load/merge_sql.hpp"

#include <algorithm>

#include <fmt/args.h>

namespace culvert {
namespace {

const std::string work_table_name = "_airbyte_work";

}  // namespace

std::string is_delete(const Dialect& dialect, const TableLayout& table) {
  const Column* const deleted_at = table.column_for({std::string(cdc_deleted_at)});
  if (deleted_at == nullptr) return "0";
  // Some sources spell "not deleted" as an empty string.
  return fmt::format(R"(CASE WHEN {} NOT IN ('', '""') THEN 1 ELSE 0 END)",
                     dialect.as_text(dialect.quote(deleted_at->name)));
}

MergeSql::MergeSql(const Dialect& dialect, const LoadPlan& plan, const std::string& staging)
    : dialect_(dialect), plan_(plan) {
  const TableLayout& final = *find_table(plan.after.tables, TableRole::final);
  const Column* cursor = final.column_for(plan.settings().cursor);
  terms_ = {
      {"work", dialect.work_table(work_table_name)},
      {"staging", staging},
      {"final", dialect.table(final.name)},
      {"hash", dialect.quote(final.column(Part::hash)->name)},
      {"start", cursor != nullptr ? dialect.quote(cursor->name) : "_airbyte_emitted_at"},
      {"deletes", is_delete(dialect, final)},
      // Current keys: after a restart the history knows some that the final table does not.
      {"current", dialect.table(final.name) + " WHERE true"},
  };
  terms_["staged_start"] = "s." + terms_["start"];
  terms_["live_hash"] = terms_["hash"];
  if (plan.settings().soft_deletes) {
    terms_["current"] = fill("{final} WHERE {deletes} = 0");
    terms_["live_hash"] = fill("CASE WHEN {deletes} = 0 THEN {hash} END");
  }
  if (keeps_history(plan.settings().mode)) {
    const TableLayout& history = *find_table(plan.after.tables, TableRole::history);
    terms_["history"] = dialect.table(history.name);
    terms_["current"] = terms_["history"] + " WHERE _airbyte_active_row = 1";
    terms_["end_at"] = dialect.from_any("w.end_at", *history.column(Part::end_at));
    if (cursor != nullptr && cursor->type.kind != history.column(Part::start_at)->type.kind) {
      for (const char* term : {"start", "staged_start"})
        terms_[term] = dialect.as_text(terms_[term]);
    }
  }

  // A position has up to two columns, which queries call p1 and p2.
  for (const char* term : {"position", "same_position", "rising", "falling", "stored_order"}) {
    terms_[term] = "";
  }
  int number = 0;
  for (const FieldPath& field : plan.settings().position) {
    const std::string column = dialect.comparable(*final.column_for(field));
    terms_["position"] += fmt::format("{} AS p{}, ", column, ++number);
    terms_["same_position"] += fmt::format(", p{}", number);
    terms_["rising"] += dialect.rising(fmt::format("p{}", number)) + ", ";
    terms_["falling"] += dialect.falling(fmt::format("p{}", number)) + ", ";
    terms_["stored_order"] += dialect.rising(column) + ", ";
  }
}

std::string MergeSql::fill(std::string_view sql, const Terms& more) const {
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const Terms* terms : {&more, &terms_}) {
    for (const auto& [name, text] : *terms) arguments.push_back(fmt::arg(name.c_str(), text));
  }
  return fmt::vformat(sql, arguments);
}

std::vector<std::string> MergeSql::prepare_work() const {
  return dialect_.prepare_work_table(
      work_table_name,
      fmt::format("unique_key {}, ab_id {}, is_new integer, is_last integer, is_deleted integer, "
                  "end_at {}",
                  dialect_.column_type(Column::own(Part::unique_key)),
                  dialect_.column_type(Column::own(Part::ab_id)), dialect_.any_type()));
}

std::string MergeSql::find_latest() const { return find_latest_of("", true); }

std::string MergeSql::ranked_staging() const {
  return fill(R"((
        SELECT *, row_number() OVER (PARTITION BY unique_key ORDER BY {falling} ab_id DESC) AS place
        FROM (SELECT _airbyte_unique_key AS unique_key, {position} _airbyte_ab_id AS ab_id,
                     {deletes} AS is_deleted
              FROM {staging}) AS staged) AS ranked_staging)");
}

std::string MergeSql::find_last_values() const {
  return find_latest_of(fill(R"( WHERE {deletes} = 0 AND _airbyte_unique_key IN (
          SELECT unique_key FROM {ranked} WHERE place = 1 AND is_deleted = 1))",
                             {{"ranked", ranked_staging()}}),
                        true);
}

std::string MergeSql::find_marks() const {
  return find_latest_of("", false) + " AND is_deleted = 1";
}

std::string MergeSql::count_unmarked() const {
  return fill(R"(
      SELECT count(*) FROM {final}
      WHERE {deletes} = 0 AND _airbyte_unique_key IN (SELECT unique_key FROM {work}))");
}

std::string MergeSql::mark_deleted() const {
  const TableLayout& final = *find_table(plan_.after.tables, TableRole::final);
  const LoadSettings& settings = plan_.settings();
  std::vector<std::string> values;
  std::vector<std::string> assignments;
  for (const Column& column : final.columns) {
    const bool places_it =
        std::ranges::count(settings.position, column.field) > 0 ||
        (column.part == Part::field &&
         (column.field == settings.cursor || column.field[0].starts_with(cdc_prefix)));
    if (!places_it && column.part != Part::normalized_at) continue;
    const std::string name = dialect_.quote(column.name);
    assignments.push_back(
        fmt::format("{0} = coalesce(d._airbyte_{1}, f.{0})", name, values.size()));
    values.push_back(fmt::format("s.{} AS _airbyte_{}", name, values.size()));
  }
  const std::string deletes = fill(R"((
        SELECT w.unique_key AS _airbyte_key, {values}
        FROM {staging} AS s JOIN {work} AS w ON w.ab_id = s._airbyte_ab_id) AS d)",
                                   {{"values", join(values, ", ")}});
  return dialect_.update(fill("{final} AS f"), join(assignments, ", "), deletes) +
         " WHERE f._airbyte_unique_key = d._airbyte_key";
}

std::string MergeSql::mark_closed() const {
  const Column& deleted_at =
      *find_table(plan_.after.tables, TableRole::final)->column_for({std::string(cdc_deleted_at)});
  const std::string assignment =
      dialect_.quote(deleted_at.name) + " = " + dialect_.parameter(1, deleted_at);
  return dialect_.update(terms_.at("final"), assignment, "") +
         fill(" WHERE _airbyte_unique_key IN (SELECT unique_key FROM {work})");
}

std::string MergeSql::find_idle_deletes(bool has_current) const {
  const std::string current = has_current ? fill(R"(
          UNION ALL
          SELECT _airbyte_unique_key, NULL, 1 FROM {current}
            AND _airbyte_unique_key IN (SELECT _airbyte_unique_key FROM {staging}))")
                                          : "";
  return fill(R"(
      INSERT INTO {work} (unique_key, ab_id)
      SELECT unique_key, ab_id FROM (
        SELECT *, max(is_live) OVER (PARTITION BY unique_key) AS has_row FROM (
          SELECT _airbyte_unique_key AS unique_key, _airbyte_ab_id AS ab_id, 1 - {deletes} AS is_live
          FROM {staging} {stored}) AS known) AS judged
      WHERE has_row = 0)",
              {{"stored", current}});
}

std::string MergeSql::find_superseded(bool with_cutoff) const {
  return fill(R"(
      INSERT INTO {work} (unique_key, ab_id)
      SELECT unique_key, ab_id FROM {ranked} WHERE place > 1 {older})",
              {{"ranked", ranked_staging()},
               {"older", with_cutoff ? "OR p1 IS NULL OR " + compare_position("<") : ""}});
}

std::string MergeSql::delete_found(const std::string& staging) const {
  return dialect_.delete_from(staging) +
         fill(" WHERE _airbyte_ab_id IN (SELECT ab_id FROM {work})");
}

std::string MergeSql::find_latest_of(const std::string& staged_where, bool with_deletions) const {
  std::string deletions;
  const TableLayout* deleted = find_table(plan_.after.tables, TableRole::deleted);
  if (with_deletions && deleted != nullptr && deleted->in_use) {
    deletions = fill(R"(
        UNION ALL
        SELECT _airbyte_unique_key, {position} _airbyte_ab_id, NULL, 1, 0 FROM {deleted}
        WHERE _airbyte_unique_key IN (SELECT _airbyte_unique_key FROM {staging}))",
                     {{"deleted", dialect_.table(deleted->name)}});
  }
  return fill(R"(
      INSERT INTO {work}
      WITH known AS (
        SELECT _airbyte_unique_key AS unique_key, {position} _airbyte_ab_id AS ab_id,
               {hash} AS hash, {deletes} AS is_deleted, 1 AS is_new
        FROM {staging}{staged_where}
        UNION ALL
        SELECT _airbyte_unique_key, {position} _airbyte_ab_id, {live_hash}, 0, 0 FROM {final}
        WHERE _airbyte_unique_key IN (SELECT _airbyte_unique_key FROM {staging})
        {deletions}
      ), ranked AS (
        SELECT *,
               row_number() OVER (PARTITION BY unique_key ORDER BY {falling} ab_id DESC) AS place,
               max(CASE WHEN is_new = 0 THEN hash END) OVER (PARTITION BY unique_key) AS stored_hash
        FROM known
      )
      SELECT unique_key, ab_id, 1, 1, is_deleted, NULL FROM ranked
      WHERE place = 1 AND is_new = 1 AND hash <> coalesce(stored_hash, ''))",
              {{"deletions", deletions}, {"staged_where", staged_where}});
}

std::string MergeSql::find_versions() const {
  // At a position, a record that repeats an earlier version is a replay, unless it is the last to
  // arrive there: then the key really has gone back to it. Without one, only the next step applies.
  const std::string candidates =
      plan_.settings().position.empty() ? "SELECT * FROM known" : fill(R"(
        SELECT * FROM (
          SELECT *,
                 row_number() OVER (PARTITION BY unique_key {same_position}, hash ORDER BY ab_id)
                   AS occurrence,
                 lead(is_new) OVER (PARTITION BY unique_key {same_position} ORDER BY {rising} ab_id)
                   AS follower
          FROM known) AS numbered
        WHERE is_new = 0 OR occurrence = 1 OR follower IS NULL)");
  // Ids rise across runs, so ordering by them puts stored versions before staged ones. A version
  // is closed if something other than a successor ended it; it keeps that end for good.
  // Each window function is a column of its own: MariaDB miscomputes some within an expression.
  // Windows that are divided by position are also ordered by it, so that one sort serves several.
  return fill(
      R"(
      INSERT INTO {work}
      WITH kept AS (
        SELECT _airbyte_unique_key AS unique_key, {position} _airbyte_ab_id AS ab_id,
               {hash} AS hash, _airbyte_start_at AS start_at, _airbyte_end_at AS end_at,
               {deletes} AS is_deleted, _airbyte_active_row AS is_active,
               lead(_airbyte_active_row) OVER earlier AS successor,
               lead(_airbyte_start_at) OVER earlier AS successor_start
        FROM {history}
        WHERE _airbyte_unique_key IN (SELECT _airbyte_unique_key FROM {staging})
        WINDOW earlier AS (PARTITION BY _airbyte_unique_key ORDER BY {stored_order} _airbyte_ab_id)
      ), known AS (
        SELECT unique_key {same_position}, ab_id, hash, start_at, end_at, is_deleted, 0 AS is_new,
               CASE WHEN is_active = 0 AND is_deleted = 0 AND (successor IS NULL OR {ends_early})
                    THEN 1 ELSE 0 END AS is_closed
        FROM kept
        UNION ALL
        SELECT _airbyte_unique_key, {position} _airbyte_ab_id, {hash}, {start}, NULL, {deletes}, 1, 0
        FROM {staging}
      ), candidates AS ({candidates}
      ), compared AS (
        SELECT *,
               lag(CASE WHEN is_closed = 0 THEN hash END)
                 OVER (PARTITION BY unique_key {same_position} ORDER BY {rising} ab_id)
                 AS previous_hash
        FROM candidates
      ), timeline AS (
        SELECT *, lead(start_at) OVER versions AS next_start, lead(is_new) OVER versions AS next_is_new
        FROM compared
        WHERE is_new = 0 OR hash <> coalesce(previous_hash, '')
        WINDOW versions AS (PARTITION BY unique_key ORDER BY {rising} ab_id)
      )
      SELECT unique_key, ab_id, is_new, CASE WHEN next_is_new IS NULL THEN 1 ELSE 0 END, is_deleted,
             CASE WHEN is_closed = 1 THEN end_at ELSE next_start END
      FROM timeline WHERE is_new = 1 OR next_is_new = 1)",
      {{"candidates", candidates}, {"ends_early", dialect_.differs("successor_start", "end_at")}});
}

std::string MergeSql::find_unlisted() const {
  return fill(R"(
      INSERT INTO {work}
      SELECT unique_key, ab_id, 1, 1, 0, NULL FROM (
        SELECT s._airbyte_unique_key AS unique_key, s._airbyte_ab_id AS ab_id,
               row_number() OVER (PARTITION BY s._airbyte_unique_key ORDER BY s._airbyte_ab_id)
                 AS occurrence
        FROM {staging} AS s CROSS JOIN {history} AS h
        WHERE h._airbyte_unique_key = s._airbyte_unique_key AND h.{hash} = s.{hash}
          AND h._airbyte_active_row = 1
          AND NOT EXISTS (SELECT 1 FROM {final} AS f
                          WHERE f._airbyte_unique_key = s._airbyte_unique_key)) AS repeats
      WHERE occurrence = 1)");
}

std::string MergeSql::find_absent() const {
  const std::string staged = terms_.at("staging").empty()
                                 ? ""
                                 : fill("UNION ALL SELECT _airbyte_unique_key, 1 FROM {staging}");
  // Not every database has EXCEPT, and NOT IN is quadratic in some.
  return fill(R"(
      INSERT INTO {work} (unique_key, is_new, is_last, is_deleted)
      SELECT _airbyte_unique_key, 1, 1, 1
      FROM (SELECT _airbyte_unique_key, 0 AS is_staged FROM {current} {staged}) AS known
      GROUP BY _airbyte_unique_key HAVING max(is_staged) = 0)",
              {{"staged", staged}});
}

std::string MergeSql::compare_position(std::string_view relation) const {
  const TableLayout& final = *find_table(plan_.after.tables, TableRole::final);
  const std::vector<FieldPath>& position = plan_.settings().position;
  const std::string first = dialect_.parameter(1, *final.column_for(position.at(0)));
  if (position.size() == 1) return fmt::format("p1 {} {}", relation, first);
  return fmt::format("p1 {0} {1} OR (p1 = {1} AND p2 {0} {2})", relation, first,
                     dialect_.parameter(2, *final.column_for(position[1])));
}

std::string MergeSql::find_older() const {
  return fill(R"(
      INSERT INTO {work} (unique_key, is_new, is_last, is_deleted)
      SELECT _airbyte_unique_key, 1, 1, 1
      FROM (SELECT {position} _airbyte_unique_key FROM {current}) AS known
      WHERE p1 IS NULL OR {older})",
              {{"older", compare_position("<")}});
}

std::string MergeSql::select_later() const {
  return fill(
      "SELECT 1 FROM (SELECT {position} 1 AS one FROM {table}) AS known WHERE {later} LIMIT 1",
      {{"table", terms_.at(terms_.contains("history") ? "history" : "final")},
       {"later", compare_position(">")}});
}

std::string MergeSql::select_gone(bool with_cutoff) const {
  if (!with_cutoff && terms_.at("deletes") == "0") return "";
  return fill(R"(
      SELECT 1 FROM (SELECT {position} {deletes} AS is_deleted FROM {staging}) AS known
      WHERE is_deleted = 1 {older} LIMIT 1)",
              {{"older", with_cutoff ? "OR p1 IS NULL OR " + compare_position("<") : ""}});
}

std::string MergeSql::select_repeated_key() const {
  return fill("SELECT 1 FROM {staging} GROUP BY _airbyte_unique_key HAVING count(*) > 1 LIMIT 1");
}

std::string MergeSql::end_versions(const std::string& end, const std::string& joined) const {
  return dialect_.update(fill("{history} AS h"),
                         "_airbyte_end_at = " + end + ", _airbyte_active_row = 0", joined);
}

std::string MergeSql::end_preceding_versions() const {
  // Joined on keys through an index of keys alone, each version of a key would meet all others.
  const char* const narrowed = dialect_.sql_traits().indexes_versions
                                   ? "= w.unique_key"
                                   : "IN (SELECT unique_key FROM {work} WHERE is_new = 0)";
  return fill(R"(
      {update}
      WHERE w.is_new = 0 AND h._airbyte_ab_id = w.ab_id
        AND h._airbyte_unique_key {narrowed})",
              {{"update", end_versions(terms_.at("end_at"), fill("{work} AS w"))},
               {"narrowed", fill(narrowed)}});
}

std::string MergeSql::add_versions(const std::string& history, const std::string& end,
                                   const std::string& active) const {
  const std::vector<Column>& columns = find_table(plan_.after.tables, TableRole::final)->columns;
  return fill(R"(
      INSERT INTO {table} ({columns}, _airbyte_unique_key_scd, _airbyte_start_at, _airbyte_end_at,
                           _airbyte_active_row)
      SELECT {values}, {id}, {staged_start}, {end}, {active}
      FROM {staging} AS s)",
              {{"table", history},
               {"columns", dialect_.column_list(columns)},
               {"values", dialect_.column_list(columns, "s.")},
               {"id", dialect_.digits_of_id("s._airbyte_ab_id")},
               {"end", end},
               {"active", active}});
}

std::string MergeSql::insert_versions() const {
  return add_versions(terms_.at("history"), terms_.at("end_at"), "w.is_last * (1 - w.is_deleted)") +
         fill(" JOIN {work} AS w ON w.ab_id = s._airbyte_ab_id");
}

std::string MergeSql::insert_first_versions(const std::string& history) const {
  return add_versions(history, "NULL", "1");
}

std::string MergeSql::close_versions() const {
  const Column& end_at = *find_table(plan_.after.tables, TableRole::history)->column(Part::end_at);
  return fill(R"(
      {update}
      WHERE _airbyte_active_row = 1 AND _airbyte_unique_key IN (SELECT unique_key FROM {work}))",
              {{"update", end_versions(dialect_.parameter(1, end_at), "")}});
}

std::string MergeSql::close_unplaced_versions() const {
  const TableLayout& history = *find_table(plan_.after.tables, TableRole::history);
  return fill(
      R"(
      {update}
      WHERE _airbyte_active_row = 1 AND {column} IS NULL
        AND _airbyte_unique_key IN (SELECT _airbyte_unique_key FROM {staging}))",
      {{"update", end_versions(dialect_.parameter(1, *history.column(Part::end_at)), "")},
       {"column", dialect_.quote(history.column_for(plan_.settings().position.at(0))->name)}});
}

std::string MergeSql::count_updated() const {
  return fill(R"(
      SELECT count(*) FROM {final}
      WHERE _airbyte_unique_key IN (SELECT unique_key FROM {work}
                                    WHERE is_last = 1 AND is_deleted = 0))");
}

std::string MergeSql::delete_outgoing(const TableLayout& table) const {
  const bool keeps_deleted = plan_.settings().soft_deletes && table.role != TableRole::deleted;
  const std::string by_key =
      fill("_airbyte_unique_key IN (SELECT unique_key FROM {work} WHERE is_last = 1{only})",
           {{"only", keeps_deleted ? " AND is_deleted = 0" : ""}});
  const bool has_keys = table.role == TableRole::final || table.role == TableRole::deleted;
  return fill(has_keys ? "{delete} WHERE {by_key}" : R"(
      {delete}
      WHERE _airbyte_ab_id IN (SELECT _airbyte_ab_id FROM {final} WHERE {by_key}))",
              {{"delete", dialect_.delete_from(dialect_.table(table.name))}, {"by_key", by_key}});
}

std::string MergeSql::insert_incoming(const TableLayout& table, const std::string& staging) const {
  return fill(R"(
      INSERT INTO {table} ({columns}) SELECT {columns} FROM {staging}
      WHERE _airbyte_ab_id IN (SELECT ab_id FROM {work}
                               WHERE is_last = 1 AND is_deleted = {is_deleted}))",
              {{"table", dialect_.table(table.name)},
               {"columns", dialect_.column_list(table.columns)},
               {"staging", staging},
               {"is_deleted", table.role == TableRole::deleted ? "1" : "0"}});
}

}  // namespace culvert
