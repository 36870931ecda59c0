// Pins a dialect's SQL in tests/golden, so that a change to it is a diff to review.
// CULVERT_UPDATE_GOLDEN=1 rewrites the files.

#pragma once

#include <cstdlib>

#include <gmock/gmock.h>

#include "connectors/shared/load/merge_sql.hpp"
#include "connectors/shared/normalize/layout_builder.hpp"
#include "support/files.hpp"

namespace culvert {

/// A stream with every type, awkward names, a child table, and a log position of two columns.
inline LoadPlan awkward_plan(const Dialect& dialect, LoadMode mode) {
  const Field schema = parse_schema(Json::parse(R"({"properties": {
    "id": {"type": "integer"},
    "it's \"`$1`\"": {"type": "string"},
    "order": {"type": "number"},
    "flag": {"type": "boolean"},
    "day": {"type": "string", "format": "date"},
    "clock": {"type": "string", "format": "time", "airbyte_type": "time_without_timezone"},
    "zoned": {"type": "string", "format": "time"},
    "local": {"type": "string", "format": "date-time", "airbyte_type": "timestamp_without_timezone"},
    "at": {"type": "string", "format": "date-time"},
    "tags": {"type": "array", "items": {"properties": {"t": {"type": "string"}}}},
    "_ab_cdc_log_file": {"type": "string"},
    "_ab_cdc_log_pos": {"type": "integer"},
    "_ab_cdc_deleted_at": {"type": "string"}}})"));
  const LoadSettings settings{.mode = mode,
                              .incremental = true,
                              .key = {{"id"}},
                              .cursor = {"at"},
                              .position = {{"_ab_cdc_log_file"}, {"_ab_cdc_log_pos"}}};
  LoadPlan plan{.after = {.target = {"shop", "t"}, .settings = settings}};
  NamePool names(dialect.traits());
  plan.after.tables =
      build_layout({dialect.traits(), plan.after.target, schema, settings, {}, {}}, names);
  return plan;
}

inline std::string sql_of(const Dialect& dialect, LoadMode mode) {
  const LoadPlan plan = awkward_plan(dialect, mode);
  const std::string staging = dialect.staging_table({"shop", "staged"});
  const MergeSql merge(dialect, plan, staging);
  std::string text;
  const auto add = [&](std::string_view title, std::string_view sql) {
    text += fmt::format("-- {}: {}\n", to_string(mode), title);
    for (const std::string& line : split(trim(sql), '\n')) {
      if (!trim(line).empty()) text += fmt::format("{}\n", trim(line));
    }
    text += '\n';
  };

  for (const TableLayout& table : plan.after.tables) {
    if (keeps_history(mode) != (table.role == TableRole::history)) continue;
    add("columns of " + table.name.name, dialect.column_definitions(table.columns));
    if (keeps_history(mode)) continue;
    add("delete_outgoing", merge.delete_outgoing(table));
    add("insert_incoming", merge.insert_incoming(table, staging));
  }
  add("find_older", merge.find_older());
  add("select_later", merge.select_later());
  if (keeps_history(mode)) {
    add("select_gone", merge.select_gone(true));
    add("select_repeated_key", merge.select_repeated_key());
    add("insert_first_versions", merge.insert_first_versions(dialect.table({"shop", "t_scd"})));
    add("find_versions", merge.find_versions());
    add("find_unlisted", merge.find_unlisted());
    add("find_absent", merge.find_absent());
    add("end_preceding_versions", merge.end_preceding_versions());
    add("insert_versions", merge.insert_versions());
    add("close_versions", merge.close_versions());
  } else {
    add("prepare_work", join(merge.prepare_work(), ";\n"));
    add("find_latest", merge.find_latest());
    add("count_updated", merge.count_updated());
  }
  return text;
}

inline void expect_golden_sql(const Dialect& dialect, const std::string& name) {
  const std::string path = fmt::format("{}/{}.sql", CULVERT_GOLDEN_FOLDER, name);
  const std::string sql = sql_of(dialect, LoadMode::upsert) + sql_of(dialect, LoadMode::history);
  if (std::getenv("CULVERT_UPDATE_GOLDEN") != nullptr) replace_file(path, sql);
  EXPECT_EQ(sql, read_file(path));
}

}  // namespace culvert
