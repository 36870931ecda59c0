#include "connectors/shared/load/user_table_sql.hpp"

#include "connectors/shared/load/merge_sql.hpp"

namespace culvert {
namespace {

using Feed = UserTablePlan::Feed;

/// No column of the user's can be mistaken for it.
std::string alias_of(std::size_t feed) { return fmt::format("_airbyte_{}", feed); }

}  // namespace

UserTableSql::UserTableSql(const Dialect& dialect, const LoadPlan& plan, std::string staging)
    : dialect_(dialect),
      plan_(*plan.user_table),
      table_(plan_.table.only + dialect.table(plan_.table.name)),
      staging_(std::move(staging)),
      deletes_(plan.after.settings && is_keyed(plan.settings().mode)
                   ? is_delete(dialect, plan.after.tables.at(0))
                   : "0") {}

std::string UserTableSql::value_of(const Feed& feed) const {
  const std::string staged = dialect_.quote(feed.staged.name);
  return feed.casts ? feed.column.cast.of(staged) : staged;
}

std::string UserTableSql::try_cast(const Feed& feed) const {
  if (!feed.casts) return "";
  return fmt::format("SELECT count({}) FROM {} WHERE {} = 0", value_of(feed), staging_, deletes_);
}

std::string UserTableSql::select_altered(const Feed& feed) const {
  if (!feed.may_alter) return "";
  const std::string staged = dialect_.quote(feed.staged.name);
  return fmt::format("SELECT {} FROM {} WHERE {} = 0 AND {} <> {} LIMIT 1",
                     dialect_.as_text(staged), staging_, deletes_, feed.column.kept.of(staged),
                     feed.column.whole.of(staged));
}

std::string UserTableSql::select_null(const Feed& feed) const {
  if (!feed.in_key && !feed.column.replaces_null) return "";
  return fmt::format("SELECT 1 FROM {} WHERE {} IS NULL AND {} <= {} LIMIT 1", staging_,
                     dialect_.quote(feed.staged.name), deletes_, feed.in_key ? 1 : 0);
}

std::string UserTableSql::count_live() const {
  return fmt::format("SELECT count(*) FROM {} WHERE {} = 0", staging_, deletes_);
}

std::string UserTableSql::staged_rows(bool deletes) const {
  std::vector<std::string> values;
  for (std::size_t i = 0; i < plan_.feeds.size(); ++i) {
    // A delete's other values need not suit their columns.
    if (!deletes || plan_.feeds[i].in_key)
      values.push_back(value_of(plan_.feeds[i]) + " AS " + alias_of(i));
  }
  return fmt::format("(SELECT {} FROM {} WHERE {} = {}) AS s", join(values, ", "), staging_,
                     deletes_, deletes ? 1 : 0);
}

std::vector<std::pair<std::string, std::string>> UserTableSql::key_pairs() const {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (std::size_t i = 0; i < plan_.feeds.size(); ++i) {
    const UserColumn& column = plan_.feeds[i].column;
    if (!plan_.feeds[i].in_key) continue;
    const std::string value = "s." + alias_of(i);
    // Exactly as well, or a key would take the row of another that differs only in case.
    if (!column.collation.empty())
      pairs.emplace_back(dialect_.quote(column.name), column.collation.of(value));
    pairs.emplace_back(dialect_.quote(column.name), value);
  }
  return pairs;
}

std::string UserTableSql::keys_match() const {
  std::vector<std::string> conditions;
  for (const auto& [column, value] : key_pairs())
    conditions.push_back(fmt::format("t.{} = {}", column, value));
  return join(conditions, " AND ");
}

std::string UserTableSql::delete_all() const { return "DELETE FROM " + table_; }

std::string UserTableSql::delete_staged(bool deletes) const {
  if (deletes && deletes_ == "0") return "";
  std::vector<std::string> columns;
  std::vector<std::string> values;
  for (const auto& [column, value] : key_pairs()) {
    columns.push_back(column);
    values.push_back(value);
  }
  return fmt::format("{} WHERE ({}) IN (SELECT {} FROM {})", dialect_.delete_from(table_),
                     join(columns, ", "), join(values, ", "), staged_rows(deletes));
}

std::string UserTableSql::delete_unstaged() const {
  std::vector<std::string> columns;
  std::vector<std::string> values;
  for (const Feed& feed : plan_.feeds) {
    if (!feed.in_key) continue;
    columns.push_back(dialect_.quote(feed.column.name));
    values.push_back(value_of(feed));
  }
  // Not every database has EXCEPT, and NOT IN is quadratic in some.
  return fmt::format(R"(
      {0} WHERE ({1}) IN (
        SELECT {1} FROM (SELECT {1}, 0 AS _airbyte_staged FROM {2}
                         UNION ALL SELECT {3}, 1 FROM {4}) AS known
        GROUP BY {1} HAVING max(_airbyte_staged) = 0))",
                     dialect_.delete_from(table_), join(columns, ", "), table_, join(values, ", "),
                     staging_);
}

std::string UserTableSql::update() const {
  std::vector<std::string> assignments;
  for (std::size_t i = 0; i < plan_.feeds.size(); ++i) {
    const Feed& feed = plan_.feeds[i];
    if (feed.in_key || feed.column.only_inserted) continue;
    assignments.push_back(dialect_.quote(feed.column.name) + " = s." + alias_of(i));
  }
  if (assignments.empty()) return "";
  return dialect_.update(table_ + " AS t", join(assignments, ", "), staged_rows(false)) +
         " WHERE " + keys_match();
}

std::string UserTableSql::insert(bool only_new_keys) const {
  std::vector<std::string> columns;
  std::vector<std::string> values;
  for (std::size_t i = 0; i < plan_.feeds.size(); ++i) {
    if (plan_.feeds[i].column.generated) continue;
    columns.push_back(dialect_.quote(plan_.feeds[i].column.name));
    values.push_back("s." + alias_of(i));
  }
  const std::string is_new = only_new_keys
                                 ? fmt::format(" LEFT JOIN {} AS t ON {} WHERE t.{} IS NULL",
                                               table_, keys_match(), key_pairs().at(0).first)
                                 : "";
  return fmt::format("INSERT INTO {} ({}) {}SELECT {} FROM {}{}", dialect_.table(plan_.table.name),
                     join(columns, ", "), plan_.table.overriding, join(values, ", "),
                     staged_rows(false), is_new);
}

std::string select_orphan(const Dialect& dialect, const ForeignKey& key, const std::string& only) {
  std::vector<std::string> shown;
  std::vector<std::string> filled;
  std::vector<std::string> matches;
  for (std::size_t i = 0; i < key.columns.size(); ++i) {
    const std::string column = "c." + dialect.quote(key.columns[i]);
    shown.push_back(dialect.as_text(column));
    filled.push_back(column + " IS NOT NULL");
    matches.push_back("p." + dialect.quote(key.parent_columns[i]) + " = " + column);
  }
  return fmt::format(
      "SELECT {} FROM {}{} AS c WHERE {} AND NOT EXISTS (SELECT 1 FROM {} AS p WHERE {}) LIMIT 1",
      join(shown, ", "), only, dialect.table(key.table), join(filled, " AND "),
      dialect.table(key.parent), join(matches, " AND "));
}

}  // namespace culvert
