#include "connectors/shared/load/compare/table_pairs.hpp"

#include <algorithm>

#include "connectors/shared/load/merge_sql.hpp"

namespace culvert {
namespace {

const TableLayout& root_of(const LoadPlan& plan) {
  const bool raw_only = plan.settings().tables == TableSet::raw;
  return *find_table(plan.after.tables, raw_only ? TableRole::raw : TableRole::final);
}

/// Such fields say how a record was read, so two reads of one row differ in them.
bool describes_read(const std::string& field) {
  return field.starts_with(cdc_prefix) || field.starts_with("_sdc_");
}

/// A column whose field has left the source holds old values, which no read can confirm.
std::vector<Column> compared_columns(const LoadPlan& plan, const TableLayout& table,
                                     const Field& schema) {
  const Field* const object = table.path.empty() ? &schema : schema.find(table.path);
  std::vector<Column> columns = table.columns;
  std::erase_if(columns, [&](const Column& column) {
    if (column.part != Part::field) return column.part != Part::index && column.part != Part::data;
    if (table.path.empty() && plan.settings().any_key().contains(column.field)) return false;
    return describes_read(column.field[0]) || object->find(column.field) == nullptr;
  });
  return columns;
}

bool is_retyped(const Dialect& dialect, const Column& before, const Column& after) {
  return before.type.kind != after.type.kind ||
         dialect.column_type(before) != dialect.column_type(after);
}

class Pairing {
 public:
  Pairing(Warehouse& warehouse, const LoadPlan& plan, const StagedStream& read,
          const StagedStream* changes)
      : warehouse_(warehouse),
        dialect_(warehouse.dialect()),
        plan_(plan),
        settings_(plan.settings()),
        schema_(parse_schema(plan.stream->stream.json_schema)),
        root_(root_of(plan)),
        read_(read),
        changes_(changes) {}

  TablePairs pair() {
    pairs_.root_index = index_of(root_);
    plan_.user_table ? pair_users_table() : pair_own_tables();
    pairs_.root.read.from = staging_name(dialect_, read_[pairs_.root_index]);
    if (marks_deletes()) pairs_.root.read.counts = is_live(root_);
    if (changes_ != nullptr) choose_changes();
    return pairs_;
  }

 private:
  std::size_t index_of(const TableLayout& table) const {
    return static_cast<std::size_t>(&table - plan_.after.tables.data());
  }
  bool marks_deletes() const { return is_keyed(settings_.mode) || settings_.incremental; }
  std::string is_live(const TableLayout& table) const {
    return "(1 - " + is_delete(dialect_, table) + ")";
  }

  void find_key() {
    for (std::size_t i = 0; i < pairs_.columns.size(); ++i) {
      if (settings_.any_key().contains(pairs_.columns[i].field)) pairs_.key.push_back(i);
    }
    if (pairs_.key.size() < settings_.any_key().size()) pairs_.key.clear();
  }

  /// Both sides get the user's types.
  void pair_users_table() {
    const UserTable& table = plan_.user_table->table;
    pairs_.root.stored.from = table.only + dialect_.table(table.name);
    for (const UserTablePlan::Feed& feed : plan_.user_table->feeds) {
      if (describes_read(feed.staged.field[0])) continue;
      Column& column = pairs_.columns.emplace_back(feed.staged);
      column.native = feed.column.sql_type;
      const Conversion cast = feed.casts ? feed.column.cast : Conversion();
      const Conversion& to_stored = feed.column.kept.empty() ? cast : feed.column.kept;
      pairs_.root.read.values.push_back(
          dialect_.groupable(to_stored.of(dialect_.quote(column.name)), column));
      pairs_.root.stored.values.push_back(
          dialect_.groupable(dialect_.quote(feed.column.name), column));
    }
    find_key();
  }

  void pair_own_tables() {
    pairs_.columns = compared_columns(plan_, root_, schema_);
    pairs_.root = pair_of(root_);
    find_key();
    choose_stored_rows(pairs_.root.stored);
    for (const TableLayout& table : plan_.after.tables) {
      if (!table.in_use) continue;
      if (table.role == TableRole::child) pairs_.children.push_back(pair_of(table));
      if (table.role != TableRole::history) continue;
      pairs_.versions = pair_of(table).stored;
      pairs_.versions.counts = "_airbyte_active_row";
    }
  }

  /// A column that the next sync will add, or that has no values yet, counts as NULL.
  TablePair pair_of(const TableLayout& table) {
    const TableLayout* const before = find_table(plan_.before.tables, table.role, table.path);
    const TableFacts facts = before != nullptr ? warehouse_.describe(table.name) : TableFacts();
    TablePair pair{{staging_name(dialect_, read_[index_of(table)])},
                   {facts.exists() ? dialect_.table(table.name) : ""}};
    for (const Column& column : compared_columns(plan_, table, schema_)) {
      const Column* const old =
          facts.has(column.name) ? before->column_named(column.name) : nullptr;
      const bool is_stored = old != nullptr && !is_retyped(dialect_, *old, column);
      const std::string name = dialect_.quote(column.name);
      pair.read.values.push_back(dialect_.groupable(name, column));
      pair.stored.values.push_back(
          dialect_.groupable(is_stored ? name : dialect_.from_any("NULL", column), column));
    }
    return pair;
  }

  void choose_stored_rows(ComparedRows& rows) const {
    if (rows.from.empty()) return;
    const std::string live =
        marks_deletes() ? is_live(*find_table(plan_.before.tables, root_.role)) : "1";
    rows.counts = live;
    if (settings_.mode != LoadMode::append) return;
    if (!settings_.incremental) {
      rows.counts = fmt::format(
          "CASE WHEN _airbyte_normalized_at < (SELECT max(_airbyte_normalized_at) FROM {}) THEN 0 "
          "ELSE 1 END",
          rows.from);
      return;
    }
    if (pairs_.key.empty()) return;
    // A copy of a key's last version is no earlier version, so a doubled row is found.
    const std::string hash = dialect_.quote(root_.column(Part::hash)->name);
    rows.from = fmt::format(R"((
        SELECT t.*, first_value({}) OVER (PARTITION BY {} ORDER BY {}) AS _airbyte_last_hash
        FROM {} AS t) AS versions)",
                            hash, pairs_.identity(dialect_, rows),
                            dialect_.falling("_airbyte_ab_id"), rows.from);
    const std::string is_earlier =
        fmt::format("CASE WHEN {} <> _airbyte_last_hash THEN 1 ELSE 0 END", hash);
    rows.counts = fmt::format("{} * (1 - {})", live, is_earlier);
    if (!plan_.stream->reads_log()) rows.is_spare = is_earlier;
  }

  /// Sources send some rows again, such as those at the saved cursor. If a merge would find such a
  /// row unchanged or outdated, it is compared like any other.
  void choose_changes() {
    ComparedRows& changes = pairs_.changes = pairs_.root.read;
    changes.from = staging_name(dialect_, (*changes_)[pairs_.root_index]);
    if (!is_keyed(settings_.mode) || plan_.user_table || pairs_.root.stored.from.empty()) return;
    const std::string hash = dialect_.quote(root_.column(Part::hash)->name);
    const std::string stored_hashes = fmt::format(R"(
        SELECT {0} AS _airbyte_value FROM {1}
        WHERE {0} IS NOT NULL AND _airbyte_unique_key IN (SELECT _airbyte_unique_key FROM {2}))",
                                                  hash, pairs_.root.stored.from, changes.from);
    if (changes.from.empty()) return;
    std::string is_news = dialect_.is_absent(hash, stored_hashes);
    if (!settings_.position.empty() && !settings_.follows_log())
      is_news += " AND " + dialect_.is_absent("_airbyte_ab_id", select_outdated(changes.from));
    changes.from = fmt::format("(SELECT * FROM {} WHERE {}) AS changes", changes.from, is_news);
  }

  /// The ids of the staged rows whose key is stored with a later cursor.
  std::string select_outdated(const std::string& staging) const {
    return fmt::format(R"(
        SELECT s._airbyte_ab_id AS _airbyte_value
        FROM ({0}{1}) AS s JOIN ({0}{2}) AS t ON t._airbyte_unique_key = s._airbyte_unique_key
        WHERE t.place > s.place)",
                       fmt::format("SELECT _airbyte_ab_id, _airbyte_unique_key, {} AS place FROM ",
                                   dialect_.comparable(*root_.column_for(settings_.position[0]))),
                       staging, pairs_.root.stored.from);
  }

  Warehouse& warehouse_;
  const Dialect& dialect_;
  const LoadPlan& plan_;
  const LoadSettings& settings_;
  Field schema_;
  const TableLayout& root_;
  const StagedStream& read_;
  const StagedStream* changes_;
  TablePairs pairs_;
};

void require_same_types(Warehouse& warehouse, const LoadPlan& plan) {
  for (const TableLayout& before : plan.before.tables) {
    const TableLayout* const after = find_table(plan.after.tables, before.role, before.path);
    if (after == nullptr || before.is_users) continue;
    for (const Column& old : before.columns) {
      const Column* const column = after->column_named(old.name);
      if (column == nullptr || !is_retyped(warehouse.dialect(), old, *column) ||
          !has_values(warehouse, before.name, old.name))
        continue;
      throw Error(ErrorKind::configuration,
                  "the type of '{}' has changed since the last sync. Run `culvert sync` first",
                  old.name);
    }
  }
}

}  // namespace

std::string TablePairs::identity(const Dialect& dialect, const ComparedRows& rows) const {
  std::vector<std::string> values;
  for (const std::size_t index : key) values.push_back(rows.values[index]);
  return dialect.digest(key.empty() ? rows.values : values);
}

bool is_journal(const LoadPlan& plan) {
  return plan.settings().mode == LoadMode::append &&
         (!plan.settings().incremental || plan.stream->reads_log());
}

void require_comparable(Warehouse& warehouse, const LoadPlan& plan, RunAction action) {
  const auto refuse = [](std::string_view reason) {
    throw Error(ErrorKind::configuration, "{}", reason);
  };
  const LoadSettings& settings = plan.settings();
  const Field schema = parse_schema(plan.stream->stream.json_schema);

  const std::string conflict =
      plan.before.settings ? plan.before.settings->conflict_with(settings) : "";
  if (!conflict.empty()) refuse(conflict + " since the last sync. Run `culvert sync` first");
  require_same_types(warehouse, plan);
  if (is_journal(plan) && settings.tables == TableSet::raw) {
    refuse("its raw table does not say which records are current. Leave it out with --stream");
  }
  if (compared_columns(plan, root_of(plan), schema).empty()) {
    refuse(
        "the source declares no fields, so there are no values to compare. Leave it out with "
        "--stream");
  }

  if (action != RunAction::repair) return;
  if (!plan.before.settings || plan.restarts || plan.before.connection.empty()) {
    refuse("its tables have not been loaded. Run `culvert sync` first");
  }
}

TablePairs pair_tables(Warehouse& warehouse, const LoadPlan& plan, const StagedStream& read,
                       const StagedStream* changes) {
  return Pairing(warehouse, plan, read, changes).pair();
}

}  // namespace culvert
