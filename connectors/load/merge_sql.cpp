#include "connectors/load/merge_sql.hpp"

#include <fmt/args.h>

namespace culvert {
namespace {

const std::string work_table_name = "_airbyte_work";

/// 1 or 0. Some sources spell "not deleted" as an empty string.
std::string is_set(const Column& column) {
  return fmt::format(R"(CASE WHEN CAST({} AS text) NOT IN ('', '""') THEN 1 ELSE 0 END)",
                     quote_identifier(column.name));
}

}  // namespace

MergeSql::MergeSql(const Dialect& dialect, const StreamPlan& plan, const std::string& staging)
    : dialect_(dialect), plan_(plan) {
  const TableLayout& final = *find_table(plan.after.tables, TableRole::final);
  const Column* deleted_at = final.column_for({std::string(cdc_deleted_at)});
  const Column* cursor = final.column_for(plan.settings().cursor);
  terms_ = {
      {"work", dialect.work_table(work_table_name)},
      {"staging", staging},
      {"final", dialect.table(final.name)},
      {"hash", quote_identifier(final.column(Part::hash)->name)},
      {"start", cursor != nullptr ? quote_identifier(cursor->name) : "_airbyte_emitted_at"},
      {"deletes", deleted_at == nullptr ? "0" : is_set(*deleted_at)},
      // Current keys: after a restart the history knows some that the final table does not.
      {"current", dialect.table(final.name) + " WHERE true"},
  };
  if (keeps_history(plan.settings().mode)) {
    const TableLayout& history = *find_table(plan.after.tables, TableRole::history);
    terms_["history"] = dialect.table(history.name);
    terms_["current"] = terms_["history"] + " WHERE _airbyte_active_row = 1";
    terms_["end_at"] = dialect.from_any("w.end_at", *history.column(Part::end_at));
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
    terms_["rising"] += fmt::format("p{} NULLS FIRST, ", number);
    terms_["falling"] += fmt::format("p{} DESC NULLS LAST, ", number);
    terms_["stored_order"] += column + " NULLS FIRST, ";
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

std::string MergeSql::find_latest() const {
  std::string deletions;
  const TableLayout* deleted = find_table(plan_.after.tables, TableRole::deleted);
  if (deleted != nullptr && deleted->in_use) {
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
        FROM {staging}
        UNION ALL
        SELECT _airbyte_unique_key, {position} _airbyte_ab_id, {hash}, 0, 0 FROM {final}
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
              {{"deletions", deletions}});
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
                 lead(is_new) OVER (PARTITION BY unique_key {same_position} ORDER BY ab_id)
                   AS follower
          FROM known) AS numbered
        WHERE is_new = 0 OR occurrence = 1 OR follower IS NULL)");
  // Ids rise across runs, so ordering by them puts stored versions before staged ones. A version
  // is closed if something other than a successor ended it; it keeps that end for good.
  return fill(R"(
      INSERT INTO {work}
      WITH known AS (
        SELECT _airbyte_unique_key AS unique_key, {position} _airbyte_ab_id AS ab_id,
               {hash} AS hash, _airbyte_start_at AS start_at, _airbyte_end_at AS end_at,
               {deletes} AS is_deleted, 0 AS is_new,
               CASE WHEN _airbyte_active_row = 0 AND {deletes} = 0 AND (
                      lead(1) OVER stored IS NULL
                      OR lead(_airbyte_start_at) OVER stored IS DISTINCT FROM _airbyte_end_at
                    ) THEN 1 ELSE 0 END AS is_closed
        FROM {history}
        WHERE _airbyte_unique_key IN (SELECT _airbyte_unique_key FROM {staging})
        WINDOW stored AS (PARTITION BY _airbyte_unique_key ORDER BY {stored_order} _airbyte_ab_id)
        UNION ALL
        SELECT _airbyte_unique_key, {position} _airbyte_ab_id, {hash}, {start}, NULL, {deletes}, 1, 0
        FROM {staging}
      ), candidates AS ({candidates}
      ), compared AS (
        SELECT *,
               lag(CASE WHEN is_closed = 0 THEN hash END)
                 OVER (PARTITION BY unique_key {same_position} ORDER BY ab_id) AS previous_hash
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
              {{"candidates", candidates}});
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
  const std::string staged =
      terms_.at("staging").empty() ? "" : fill("EXCEPT SELECT _airbyte_unique_key FROM {staging}");
  return fill(R"(
      INSERT INTO {work} (unique_key, is_new, is_last, is_deleted)
      SELECT _airbyte_unique_key, 1, 1, 1
      FROM (SELECT _airbyte_unique_key FROM {current} {staged}) AS absent)",
              {{"staged", staged}});
}

std::string MergeSql::find_older() const {
  const bool two_columns = plan_.settings().position.size() == 2;
  return fill(R"(
      INSERT INTO {work} (unique_key, is_new, is_last, is_deleted)
      SELECT _airbyte_unique_key, 1, 1, 1
      FROM (SELECT {position} _airbyte_unique_key FROM {current}) AS keys
      WHERE p1 IS NULL OR {older})",
              {{"older", two_columns ? "(p1, p2) < ($1, $2)" : "p1 < $1"}});
}

std::string MergeSql::select_later() const {
  const bool two_columns = plan_.settings().position.size() == 2;
  return fill(
      "SELECT 1 FROM (SELECT {position} 1 AS one FROM {table}) AS stored WHERE {later} LIMIT 1",
      {{"table", terms_.at(terms_.contains("history") ? "history" : "final")},
       {"later", two_columns ? "(p1, p2) > ($1, $2)" : "p1 > $1"}});
}

std::string MergeSql::end_preceding_versions() const {
  // The keys only narrow the search. Joined on them, each version of a key would meet all others.
  return fill(R"(
      UPDATE {history} AS h SET _airbyte_end_at = {end_at}, _airbyte_active_row = 0
      FROM {work} AS w
      WHERE w.is_new = 0 AND h._airbyte_ab_id = w.ab_id
        AND h._airbyte_unique_key IN (SELECT unique_key FROM {work} WHERE is_new = 0))");
}

std::string MergeSql::insert_versions() const {
  const std::vector<Column>& columns = find_table(plan_.after.tables, TableRole::final)->columns;
  return fill(R"(
      INSERT INTO {history} ({columns}, _airbyte_unique_key_scd, _airbyte_start_at, _airbyte_end_at,
                             _airbyte_active_row)
      SELECT {values}, replace(CAST(w.ab_id AS text), '-', ''), s.{start}, {end_at},
             w.is_last * (1 - w.is_deleted)
      FROM {staging} AS s JOIN {work} AS w ON w.ab_id = s._airbyte_ab_id)",
              {{"columns", column_list(columns)}, {"values", column_list(columns, "s.")}});
}

std::string MergeSql::close_versions() const {
  return fill(R"(
      UPDATE {history} SET _airbyte_end_at = $1, _airbyte_active_row = 0
      WHERE _airbyte_active_row = 1 AND _airbyte_unique_key IN (SELECT unique_key FROM {work}))");
}

std::string MergeSql::count_updated() const {
  return fill(R"(
      SELECT count(*) FROM {final}
      WHERE _airbyte_unique_key IN (SELECT unique_key FROM {work}
                                    WHERE is_last = 1 AND is_deleted = 0))");
}

std::string MergeSql::delete_outgoing(const TableLayout& table) const {
  const std::string by_key =
      fill("_airbyte_unique_key IN (SELECT unique_key FROM {work} WHERE is_last = 1)");
  const bool has_keys = table.role == TableRole::final || table.role == TableRole::deleted;
  return fill(has_keys ? "DELETE FROM {table} WHERE {by_key}" : R"(
      DELETE FROM {table}
      WHERE _airbyte_ab_id IN (SELECT _airbyte_ab_id FROM {final} WHERE {by_key}))",
              {{"table", dialect_.table(table.name)}, {"by_key", by_key}});
}

std::string MergeSql::insert_incoming(const TableLayout& table, const std::string& staging) const {
  return fill(R"(
      INSERT INTO {table} ({columns}) SELECT {columns} FROM {staging}
      WHERE _airbyte_ab_id IN (SELECT ab_id FROM {work}
                               WHERE is_last = 1 AND is_deleted = {is_deleted}))",
              {{"table", dialect_.table(table.name)},
               {"columns", column_list(table.columns)},
               {"staging", staging},
               {"is_deleted", table.role == TableRole::deleted ? "1" : "0"}});
}

}  // namespace culvert
