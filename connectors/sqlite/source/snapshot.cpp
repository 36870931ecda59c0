#include "connectors/sqlite/source/snapshot.hpp"

#include <algorithm>
#include <filesystem>
#include <limits>

#include "connectors/sqlite/source/column_profile.hpp"
#include "connectors/sqlite/source/table_rows.hpp"
#include "protocol/decimal.hpp"
#include "protocol/text.hpp"

namespace culvert::sqlite_source {
namespace {

constexpr std::int64_t all_rows = -1;
/// A view may be costly or endless, and most are never read, so discovery only samples it.
constexpr std::int64_t sampled_rows = 10'000;

}  // namespace

Snapshot::Snapshot(const Json& config)
    : config_(config),
      path_(config["path"].text()),
      database_(path_, SqliteDatabase::Access::read_only,
                LockWait::from_config(config, std::chrono::minutes(1))) {
  TableRows::define_functions(database_);
  begin();
}

void Snapshot::begin() {
  if (database_.in_transaction()) database_.execute("COMMIT");
  relations_.clear();
  database_.execute("BEGIN");
  // The transaction's view is fixed by its first read of the file.
  database_.query("SELECT count(*) FROM sqlite_schema");
  for (const SqlRow& row : database_.query(R"(
      SELECT name, type, wr FROM pragma_table_list
      WHERE schema = 'main' AND name NOT LIKE 'sqlite\_%' ESCAPE '\')")) {
    relations_[*row[0]] = {row[1] == "table", row[1] == "table" && row[2] == "0"};
  }
}

Catalog Snapshot::discover() {
  Catalog catalog;
  const bool blocks_writers = database_.query("PRAGMA journal_mode").at(0).at(0) != "wal";
  const Json& queries = config_["queries"];
  for (const auto& [name, relation] : relations_) {
    if (queries.contains(name)) continue;
    catalog.streams.push_back(
        discover_stream(name, "", !relation.ordinary || extract::is_bookkeeping_table(name)));
  }
  for (const auto& [name, sql] : queries.members())
    catalog.streams.push_back(discover_stream(name, sql.text(), false));
  for (Stream& stream : catalog.streams) {
    if (!blocks_writers) break;
    stream.hints.blocks_file = path_;
    stream.hints.unblock_advice =
        "SQLite cannot commit to a file that is being read. To allow that, run in it: PRAGMA "
        "journal_mode = WAL;";
  }
  return catalog;
}

Stream Snapshot::discover_stream(const std::string& name, const std::string& sql, bool named_only) {
  extract::Table table{.id = {name}};
  try {
    table = sql.empty() ? declared_table(name) : declared_query(name, sql);
    std::vector<extract::SourceColumn*> columns;
    for (extract::SourceColumn& column : table.columns) columns.push_back(&column);
    profile(table, columns, named_only ? sampled_rows : all_rows);
  } catch (const Error& error) {
    // What needs a dropped table, or its own program's module or function, stops no other.
    table = {.id = {name},
             .hints = {.problem = sql.empty() ? fmt::format("it cannot be read: {}", error.what())
                                              : extract::describe_sql_error("sql", error)}};
  }
  table.hints.named_only = named_only;
  return table.to_stream();
}

/// A file has no id, and may be copied or moved.
extract::Identity Snapshot::identity() {
  std::error_code unreadable;
  return {{std::filesystem::weakly_canonical(path_, unreadable)}};
}

extract::Table Snapshot::describe(const ConfiguredStream& stream) {
  const std::string& name = stream.id().name;
  const RowSelection& selection = stream.options.selection;
  if (selection.sql.empty() && !relations_.contains(name)) throw extract::missing_table_error();
  extract::Table table =
      selection.sql.empty() ? declared_table(name) : declared_query(name, selection.sql);
  table.id = stream.id();
  try {
    // Bare as well, or it could close our parenthesis.
    for (const std::string& condition : {extract::enclosed(selection.where), selection.where}) {
      if (selection.where.empty()) break;
      database_.require_known_names("SELECT 1 FROM " + sql_from(table) + " WHERE " + condition);
    }
  } catch (const Error& error) {
    throw Error(ErrorKind::configuration, "{}", extract::describe_sql_error("where", error));
  }
  // Types stay as discovered, which saves a pass. A cursor's must hold for the rows read now.
  const Json& properties = stream.stream.json_schema["properties"];
  std::vector<extract::SourceColumn*> unknown;
  for (extract::SourceColumn& column : table.columns) {
    column.schema = properties[column.name];
    column.type = parse_schema(column.schema).type;
    if (!properties.is_object() || column.name == selection.field ||
        (stream.incremental() && stream.cursor == FieldPath{column.name})) {
      unknown.push_back(&column);
    }
  }
  profile(table, unknown, all_rows, stream.cursor);
  if (relation_of(table).ordinary && selection.to_json().is_null()) {
    table.estimated_rows = integer("SELECT count(*) FROM " + quote_identifier(name));
  }
  return table;
}

std::unique_ptr<extract::Rows> Snapshot::scan(const extract::Table& table,
                                              const extract::CursorRange* range,
                                              const extract::Slice& slice) {
  return std::make_unique<TableRows>(database_, table, range, slice, relation_of(table).has_rowid);
}

/// Connections cannot share a transaction. But if no one commits while they all begin theirs, they
/// see the same. A file that is never so quiet is read by one.
std::vector<std::unique_ptr<extract::Database>> Snapshot::open_twins(std::size_t count) {
  constexpr int attempts = 20;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const std::int64_t version = integer("PRAGMA data_version");
    std::vector<std::unique_ptr<Database>> twins;
    while (twins.size() < count) twins.push_back(std::make_unique<Snapshot>(config_));
    begin();
    if (integer("PRAGMA data_version") == version) return twins;
  }
  return {};
}

std::vector<extract::Slice> Snapshot::slices(const extract::Table& table, std::size_t count) {
  constexpr std::int64_t min_slice_rows = 2000;
  const std::string& name = table.id.name;
  const bool hides_rowid = std::ranges::any_of(declared_table(name).columns, [](const auto& each) {
    return ascii_lower(each.name) == "_rowid_";
  });
  if (!relation_of(table).has_rowid || hides_rowid) return {};
  const std::int64_t first = integer("SELECT min(_rowid_) FROM " + quote_identifier(name));
  const std::int64_t last = integer("SELECT max(_rowid_) FROM " + quote_identifier(name));
  const std::int64_t parts =
      std::min(static_cast<std::int64_t>(count), table.estimated_rows.value_or(0) / min_slice_rows);
  std::vector<std::string> bounds;
  for (std::int64_t part = 1; part < parts; ++part) {
    // The distance between two rowids can pass 64 bits.
    const auto distance = static_cast<__int128>(last) - first;
    bounds.push_back(std::to_string(static_cast<std::int64_t>(first + distance * part / parts)));
  }
  return extract::slices_between("_rowid_", bounds);
}

std::int64_t Snapshot::count_nulls(const extract::Table& table,
                                   const extract::SourceColumn& column) {
  return integer("SELECT count(*) FROM " + sql_from(table) +
                 extract::within(table.selection, quote_identifier(column.name) + " IS NULL", ""));
}

std::optional<extract::Horizon> Snapshot::horizon(const extract::Table& table) {
  if (!relation_of(table).has_rowid) return std::nullopt;
  const std::int64_t last = integer("SELECT max(_rowid_) FROM " + quote_identifier(table.id.name));
  if (last == std::numeric_limits<std::int64_t>::max()) return std::nullopt;
  return extract::Horizon{last + 1};
}

extract::Table Snapshot::declared_table(const std::string& name) {
  extract::Table table{.id = {name}};
  for (const SqlRow& row : database_.query(
           R"(SELECT name, type, "notnull" FROM pragma_table_xinfo($1) WHERE hidden <> 1)",
           {name})) {
    table.columns.push_back(
        {.name = *row[0], .sql_type = *row[1], .nullable = row[2] == "0", .inferred = true});
  }
  for (const SqlRow& row :
       database_.query("SELECT name FROM pragma_table_info($1) WHERE pk > 0 ORDER BY pk", {name})) {
    table.key.push_back(*row[0]);
  }
  return table;
}

extract::Table Snapshot::declared_query(const std::string& name, const std::string& sql) {
  extract::Table table{.id = {name}, .selection = {sql}};
  const SqliteStatement enclosed(database_, "SELECT * FROM " + sql_from(table));
  database_.require_known_names(sql);
  // In parentheses, the second column of one name would quietly get another.
  const SqliteStatement bare(database_, sql);
  for (int i = 0; i < enclosed.column_count(); ++i) {
    if (table.column(bare.column_name(i)) != nullptr) {
      throw Error(ErrorKind::configuration, "it has two columns named '{}'. Rename one with AS",
                  bare.column_name(i));
    }
    table.columns.push_back(
        {.name = enclosed.column_name(i), .sql_type = enclosed.declared_type(i), .inferred = true});
  }
  return table;
}

Snapshot::Relation Snapshot::relation_of(const extract::Table& table) {
  return table.selection.sql.empty() ? relations_[table.id.name] : Relation();
}

void Snapshot::profile(const extract::Table& table,
                       const std::vector<extract::SourceColumn*>& columns, std::int64_t row_limit,
                       const FieldPath& cursor) {
  if (columns.empty()) return;
  std::vector<std::string> names;
  std::vector<ColumnProfile> profiles;
  for (const extract::SourceColumn* column : columns) {
    names.push_back(quote_identifier(column->name));
    profiles.emplace_back(column->sql_type, cursor == FieldPath{column->name});
  }
  SqliteStatement rows(database_, fmt::format("SELECT {} FROM {} LIMIT {}", join(names, ", "),
                                              sql_from(table), row_limit));
  while (rows.step()) {
    int index = 0;
    for (ColumnProfile& each : profiles) each.observe(rows, index++);
  }
  for (std::size_t i = 0; i < columns.size(); ++i) profiles[i].apply_to(*columns[i]);
}

std::int64_t Snapshot::integer(const std::string& sql) {
  return parse_integer(database_.query(sql).at(0).at(0).value_or("")).value_or(0);
}

}  // namespace culvert::sqlite_source
