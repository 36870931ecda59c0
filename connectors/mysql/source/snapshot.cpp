#include "connectors/mysql/source/snapshot.hpp"

#include <algorithm>

#include "connectors/mysql/source/selected_rows.hpp"
#include "protocol/decimal.hpp"

namespace culvert::mysql_source {

Snapshot::Snapshot(const mysql::Server& server, const ConfiguredCatalog& catalog,
                   const Locator& locate)
    : Snapshot(server) {
  // Only MariaDB can say where in its log a snapshot stands.
  Beginning beginning{.stops_writes = locate && !connection_.is_mariadb(),
                      .patience = server.wait.limit};
  if (locate) beginning.on_start = [&] { locate(connection_); };
  try {
    if (!begin_with_twins(server, catalog, beginning))
      begin_together(server, {&connection_}, catalog, beginning);
  } catch (const mysql::ServerError& error) {
    if (!error.is_denial() || !beginning.stops_writes) throw;
    throw Error(
        ErrorKind::configuration,
        "to join its first copy to the log, the user must lock the tables for a moment ({}). {}",
        error.what(),
        grant_advice(connection_, "LOCK TABLES", quote_name(catalog.streams[0].id().space) + ".*"));
  }
  relations_ = std::make_shared<const Relations>(hold_relations(connection_, catalog));
  for (const auto& twin : twins_) twin->relations_ = relations_;
}

bool Snapshot::begin_with_twins(const mysql::Server& server, const ConfiguredCatalog& catalog,
                                Beginning beginning) {
  // A query's tables are unknown, and so cannot be locked.
  const auto is_query = [](const ConfiguredStream& stream) {
    return !stream.options.selection.sql.empty();
  };
  if (catalog.options.jobs == 1 || std::ranges::any_of(catalog.streams, is_query)) return false;
  std::vector<Connection*> readers{&connection_};
  try {
    while (std::cmp_less(readers.size(), catalog.options.jobs))
      readers.push_back(&twins_.emplace_back(new Snapshot(server))->connection_);
  } catch (const Error& error) {
    throw error.within(fmt::format("opening {} connections for `jobs`", catalog.options.jobs));
  }
  if (!std::exchange(beginning.stops_writes, true))
    beginning.patience =
        std::min<std::chrono::milliseconds>(beginning.patience, std::chrono::seconds(3));
  try {
    begin_together(server, readers, catalog, beginning);
    return true;
  } catch (const mysql::ServerError& error) {
    if (!error.is_denial() && !error.is_lock_timeout()) throw;
    twins_.clear();
    connection_.execute("ROLLBACK");
    return false;
  }
}

const Relation& Snapshot::relation(const StreamId& stream) const {
  const auto found = relations_->find(stream);
  if (found == relations_->end()) throw extract::missing_table_error();
  return found->second;
}

/// A replica has other signs, and is known by its rows.
extract::Identity Snapshot::identity() {
  return {first_column(connection_.query(
      connection_.is_mariadb() ? "SELECT CONCAT_WS('/', @@hostname, @@port, @@datadir, database())"
                               : "SELECT CONCAT_WS('/', @@server_uuid, database())"))};
}

extract::Table Snapshot::describe(const ConfiguredStream& stream) {
  const extract::Table& table = relation(stream.id()).table;
  const std::string& where = stream.options.selection.where;
  if (where.empty() || !table.hints.problem.empty()) return table;
  try {
    // Bare as well, or it could close our parenthesis.
    for (const std::string& condition :
         {extract::enclosed(where), where.substr(0, where.find_last_not_of("; \t\r\n") + 1)}) {
      connection_.execute(fmt::format("SELECT 1 FROM {} WHERE {}\nLIMIT 0",
                                      sql_from(stream.id(), table.selection.sql), condition));
    }
  } catch (const mysql::ServerError& error) {
    if (error.kind() == ErrorKind::transient) throw;
    throw Error(ErrorKind::configuration, "{}", extract::describe_sql_error("where", error));
  }
  return table;
}

std::unique_ptr<extract::Rows> Snapshot::scan(const extract::Table& table,
                                              const extract::CursorRange* range,
                                              const extract::Slice& slice) {
  return std::make_unique<SelectedRows>(connection_, relation(table.id), table, range, slice);
}

std::vector<std::unique_ptr<extract::Database>> Snapshot::open_twins(std::size_t /*count*/) {
  return {std::move_iterator(twins_.begin()), std::move_iterator(twins_.end())};
}

/// By the first column of the primary key, in whose order InnoDB keeps the rows.
std::vector<extract::Slice> Snapshot::slices(const extract::Table& table, std::size_t count) {
  constexpr std::uint64_t min_slice_keys = 2000;
  const Relation& cut = relation(table.id);
  if (!cut.is_transactional() || cut.table.key.empty()) return {};
  const extract::SourceColumn* const key = cut.table.column(cut.table.key[0]);
  if (key == nullptr || cut.column(key->name)->type.kind != ColumnType::Kind::integer) return {};
  const std::string column = quote_name(key->name);
  const SqlRow ends = connection_.query(
      fmt::format("SELECT min({0}), max({0}) FROM {1}", column, sql_name(table.id)))[0];
  const std::optional<std::int64_t> low = parse_integer(ends[0].value_or(""));
  const std::optional<std::int64_t> high = parse_integer(ends[1].value_or(""));
  if (!low || !high) return {};
  const auto start = static_cast<std::uint64_t>(*low);
  const std::uint64_t span = static_cast<std::uint64_t>(*high) - start;
  const std::uint64_t parts = std::min<std::uint64_t>(count, span / min_slice_keys);
  std::vector<std::string> bounds;
  for (std::uint64_t part = 1; part < parts; ++part)
    bounds.push_back(std::to_string(static_cast<std::int64_t>(start + span / parts * part)));
  return extract::slices_between(column, bounds);
}

std::int64_t Snapshot::count_nulls(const extract::Table& table,
                                   const extract::SourceColumn& column) {
  const std::string sql =
      "SELECT count(*) FROM " + sql_from(table.id, relation(table.id).table.selection.sql) +
      extract::within(table.selection, quote_name(column.name) + " IS NULL", "");
  return parse_integer(*connection_.query(sql)[0][0]).value_or(0);
}

}  // namespace culvert::mysql_source
