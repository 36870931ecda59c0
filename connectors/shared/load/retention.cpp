#include "connectors/shared/load/retention.hpp"

#include "protocol/temporal.hpp"

namespace culvert {
namespace {

/// The time that lies `age_millis` back, spelt for a column of this kind.
SqlValue time_before(std::int64_t now_millis, std::int64_t age_millis, ValueType kind) {
  return spell_time(std::max<std::int64_t>(now_millis - age_millis, 0), kind);
}

}  // namespace

std::string select_ids(const std::string& table) {
  return fmt::format(
      "SELECT _airbyte_ab_id AS _airbyte_value FROM {} WHERE _airbyte_ab_id IS NOT NULL", table);
}

void trim_raw(Session& session, const LoadPlan& plan, std::int64_t now_millis) {
  const std::optional<std::int64_t> age = plan.stream->options.keep_raw_millis;
  const TableLayout* const raw = find_table(plan.before.tables, TableRole::raw);
  // Under an overwrite, or with no other table, every raw record is that of a current row.
  if (!age || raw == nullptr || !plan.keeps_rows() || plan.settings().mode == LoadMode::upsert ||
      plan.settings().tables == TableSet::raw)
    return;

  const Dialect& dialect = session.dialect();
  std::string sql = fmt::format("{} WHERE _airbyte_emitted_at < {}",
                                dialect.delete_from(dialect.table(raw->name)),
                                dialect.parameter(1, *raw->column(Part::emitted_at)));
  if (is_keyed(plan.settings().mode)) {
    const std::string current =
        select_ids(dialect.table(find_table(plan.after.tables, TableRole::final)->name));
    sql += " AND " + dialect.is_absent("_airbyte_ab_id", current);
  }
  session.execute(sql, {time_before(now_millis, *age, ValueType::timestamp_tz)});
}

void trim_history(Session& session, const LoadPlan& plan, std::int64_t now_millis) {
  const std::optional<std::int64_t> age = plan.stream->options.keep_history_millis;
  const TableLayout* const history = find_table(plan.after.tables, TableRole::history);
  if (!age || !keeps_history(plan.settings().mode)) return;

  const Dialect& dialect = session.dialect();
  const std::string table = dialect.table(history->name);
  const std::string start = dialect.delete_from(table) + " WHERE _airbyte_active_row = 0 AND ";
  if (const Column& end = *history->column(Part::end_at); has_date(end.type.kind)) {
    session.execute(start + "_airbyte_end_at < " + dialect.parameter(1, end),
                    {time_before(now_millis, *age, end.type.kind)});
    return;
  }
  // Its end is no time, so a version counts as ended when the next one of its key arrived.
  session.execute(
      fmt::format(R"({}_airbyte_ab_id IN (
      SELECT _airbyte_ab_id FROM (
        SELECT _airbyte_ab_id, lead(_airbyte_emitted_at)
                 OVER (PARTITION BY _airbyte_unique_key ORDER BY _airbyte_ab_id) AS ended_at
        FROM {}) AS versions
      WHERE ended_at < {}))",
                  start, table, dialect.parameter(1, *history->column(Part::emitted_at))),
      {time_before(now_millis, *age, ValueType::timestamp_tz)});
}

}  // namespace culvert
