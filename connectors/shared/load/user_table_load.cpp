#include "connectors/shared/load/user_table_load.hpp"

#include <algorithm>
#include <ranges>

#include "connectors/shared/load/user_table_sql.hpp"

namespace culvert {
namespace {

UserTableSql sql_for(const Dialect& dialect, const LoadPlan& plan, const StagedTable* staged) {
  return {dialect, plan, staged != nullptr ? dialect.staging_table(staged->table.name) : ""};
}

void require_exact_casts(const LoadPlan& plan, const Deviations& deviations) {
  const std::string table = plan.user_table->table.name.label();
  if (!deviations.undeclared_fields.empty()) {
    throw Error(ErrorKind::data,
                "records have fields that the source's schema does not declare, so they have no "
                "column in '{}': {}. Add them to the schema, or name the others in `columns:`",
                table, some_of(deviations.undeclared_fields.names()));
  }
  if (deviations.changed_fields.empty() && deviations.changed_values > 0) {
    throw Error(ErrorKind::data,
                "the source says that it has changed some values, and '{}' has no place to note "
                "that. Load it into Culvert's own tables to see which",
                table);
  }
  if (deviations.changed_fields.empty()) return;
  const std::string field = deviations.changed_fields.names()[0];
  const auto& feeds = plan.user_table->feeds;
  const auto feed = std::ranges::find(
      feeds, field, [](const auto& each) { return join(each.staged.field, "."); });
  throw Error(ErrorKind::data,
              "a value of '{}' does not fit its column in '{}'{}. Widen the column, or leave such "
              "records out with `filter:`",
              field, table, feed == feeds.end() ? "" : ", which is " + feed->column.sql_type);
}

}  // namespace

void require_fit(Warehouse& warehouse, const LoadPlan& plan, const StagedTable& staged,
                 const Deviations& deviations) {
  require_exact_casts(plan, deviations);
  if (staged.rows == 0) return;
  const UserTableSql sql = sql_for(warehouse.dialect(), plan, &staged);
  // For the settings that it brings, such as no time limit.
  const Transaction transaction(warehouse);
  const auto ask = [&](const std::string& query) {
    return query.empty() ? std::vector<SqlRow>() : warehouse.query(query, {});
  };
  for (const UserTablePlan::Feed& feed : plan.user_table->feeds) {
    const auto misfit = [&](std::string_view reason) {
      return Error(ErrorKind::data,
                   "a value of '{}' does not fit its column in '{}', which is {}: {}",
                   join(feed.staged.field, "."), plan.user_table->table.name.label(),
                   feed.column.sql_type, reason);
    };
    try {
      ask(sql.try_cast(feed));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::transient) throw;
      throw misfit(error.what());
    }
    for (const SqlRow& row : ask(sql.select_altered(feed)))
      throw misfit(*row[0] + " would be altered. Widen the column");
    if (!ask(sql.select_null(feed)).empty())
      throw misfit("it is NULL, which cannot be stored or found there");
  }
}

void UserTableLoad::add(LoadPlan& plan, const StagedTable* staged, bool is_snapshot,
                        StreamResult& result) {
  entries_.push_back({&plan, staged, is_snapshot, &result});
  result.tables = {plan.user_table->table.name.label()};
  current_ = &plan;
}

void UserTableLoad::run() {
  if (entries_.empty()) return;
  UserTables& database = warehouse_.user_tables();
  const std::vector<ForeignKey> keys = database.foreign_keys();
  keys_suspended_ = database.can_suspend_keys();
  put_parents_first(keys);
  for (Entry& entry : entries_) entry.reinserts = can_reinsert(entry, keys);
  database.suspend_checks(true);
  try {
    change_rows();
  } catch (const Error&) {
    try {
      database.suspend_checks(false);
    } catch (const Error&) {
      // The transaction has failed, and its end restores them.
    }
    throw;
  }
  database.suspend_checks(false);
  if (keys_suspended_) require_no_orphans(keys);
  for (const Entry& entry : entries_) {
    current_ = entry.plan;
    entry.plan->after.tables.at(0).had_rows = has_rows(warehouse_, entry.table().name);
    for (const UserTablePlan::Feed& feed : entry.plan->user_table->feeds) {
      if (entry.has_rows() && !feed.column.sequence.empty())
        database.advance_sequence(entry.table(), feed.column);
    }
  }
}

/// In a circle, any table may come first.
void UserTableLoad::put_parents_first(const std::vector<ForeignKey>& keys) {
  std::multimap<TableName, TableName> parents;
  for (const ForeignKey& key : keys) parents.emplace(key.table, key.parent);
  std::map<TableName, Entry> waiting;
  for (const Entry& entry : std::exchange(entries_, {})) waiting.emplace(entry.table().name, entry);
  const std::function<void(TableName)> place = [&](const TableName& table) {
    const auto entry = waiting.extract(table);
    if (entry.empty()) return;
    for (auto [parent, end] = parents.equal_range(table); parent != end; ++parent)
      place(parent->second);
    entries_.push_back(entry.mapped());
  };
  while (!waiting.empty()) place(waiting.begin()->first);
}

/// An UPDATE fails where rows trade their unique values, so we avoid it where nothing can tell.
bool UserTableLoad::can_reinsert(const Entry& entry, const std::vector<ForeignKey>& keys) const {
  const UserTable& table = entry.table();
  const auto is_fed = [&](const UserColumn& column) {
    return column.generated ||
           std::ranges::count(entry.plan->user_table->feeds, column.name,
                              [](const auto& feed) { return feed.column.name; }) > 0;
  };
  return !table.has_triggers && std::ranges::all_of(table.columns, is_fed) &&
         (keys_suspended_ || std::ranges::count(keys, table.name, &ForeignKey::parent) == 0);
}

void UserTableLoad::change_rows() {
  // A row that goes first frees its unique values. But while keys are checked, its children must
  // have moved to other parents by then.
  const auto goes_first = [&](const Entry& entry) {
    return keys_suspended_ || entry.plan->replaces();
  };
  const auto children_first = entries_ | std::views::reverse;
  for (Entry& entry : children_first) {
    if (goes_first(entry)) remove_gone(entry);
  }
  for (Entry& entry : entries_) write(entry);
  for (Entry& entry : children_first) {
    if (!goes_first(entry)) remove_gone(entry);
  }
}

void UserTableLoad::remove_gone(Entry& entry) {
  current_ = entry.plan;
  const UserTableSql sql = sql_for(warehouse_.dialect(), *entry.plan, entry.staged);
  if (entry.plan->replaces() || (entry.is_snapshot && !entry.has_rows())) {
    entry.result->deleted += execute(sql.delete_all());
  } else if (entry.has_rows() && is_keyed(entry.plan->settings().mode)) {
    if (entry.is_snapshot) entry.result->deleted += execute(sql.delete_unstaged());
    entry.result->deleted += execute(sql.delete_staged(true));
  }
}

void UserTableLoad::write(Entry& entry) {
  if (!entry.has_rows()) return;
  current_ = entry.plan;
  require_all_staged(warehouse_, *entry.staged);
  const UserTableSql sql = sql_for(warehouse_.dialect(), *entry.plan, entry.staged);
  StreamResult& result = *entry.result;
  const bool keyed = is_keyed(entry.plan->settings().mode);
  const std::int64_t live = keyed ? query_count(warehouse_, sql.count_live()) : entry.staged->rows;
  if (keyed && !entry.reinserts) {
    execute(sql.update());
    result.inserted = execute(sql.insert(true));
    result.updated = live - result.inserted;
    return;
  }
  if (keyed) result.updated = execute(sql.delete_staged(false));
  const std::int64_t stored = execute(sql.insert(false));
  result.inserted = std::max<std::int64_t>(stored - result.updated, 0);
  // A trigger may send rows elsewhere.
  if (stored == live || entry.table().has_triggers) return;
  throw Error(ErrorKind::data, "'{}' took only {} of {} rows. Does it ignore conflicts?",
              entry.table().name.label(), stored, live);
}

void UserTableLoad::require_no_orphans(const std::vector<ForeignKey>& keys) {
  std::map<TableName, const Entry*> written;
  std::map<TableName, const Entry*> shrunk;
  for (const Entry& entry : entries_) {
    const StreamResult& result = *entry.result;
    if (result.inserted + result.updated > 0) written[entry.table().name] = &entry;
    if (result.deleted + result.updated > 0) shrunk[entry.table().name] = &entry;
  }
  for (const ForeignKey& key : keys) {
    const bool is_written = written.contains(key.table);
    if (!is_written && !shrunk.contains(key.parent)) continue;
    const Entry& entry = *(is_written ? written.at(key.table) : shrunk.at(key.parent));
    current_ = entry.plan;
    const std::string query =
        select_orphan(warehouse_.dialect(), key, is_written ? entry.table().only : "");
    for (const SqlRow& orphan : warehouse_.query(query, {})) {
      std::vector<std::string> values;
      for (const SqlValue& value : orphan) values.push_back(abbreviated(value.value_or("")));
      throw Error(ErrorKind::data,
                  "the foreign key '{}' would not hold: '{}' has ({}) = ({}), and '{}' has no such "
                  "row. Sync both tables in one run, with filters that agree",
                  key.name, key.table.label(), join(key.columns, ", "), join(values, ", "),
                  key.parent.label());
    }
  }
}

std::int64_t UserTableLoad::execute(const std::string& sql) {
  return sql.empty() ? 0 : warehouse_.execute(sql, {});
}

}  // namespace culvert
