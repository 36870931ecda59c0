#include "connectors/mysql/source/relation.hpp"

#include <algorithm>
#include <set>

#include "connectors/mysql/source/binlog/wire_type.hpp"
#include "connectors/shared/extract/database.hpp"
#include "protocol/decimal.hpp"

namespace culvert::mysql_source {
namespace {

std::string sql_list(const std::set<std::string>& texts) {
  std::vector<std::string> literals;
  for (const std::string& text : texts) literals.push_back(mysql::with_parameters("$1", {text}));
  return "(" + join(literals, ", ") + ")";
}

/// The views of information_schema are slow to join, so each is read by itself.
class CatalogReader {
 public:
  /// `schemas` and `tables` each end a condition on a name.
  CatalogReader(Connection& connection, std::string schemas, std::string tables)
      : connection_(connection), schemas_(std::move(schemas)), tables_(std::move(tables)) {}

  Relations read(bool with_estimates) {
    read_tables(with_estimates);
    if (connection_.is_mariadb()) read_json_checks();
    read_columns();
    read_keys();
    for (auto& [id, relation] : relations_) describe_access(relation);
    return std::move(relations_);
  }

 private:
  /// Each row has the relation's name and database, and then `columns`.
  std::vector<SqlRow> select(std::string_view columns, std::string_view view,
                             std::string_view rest = "", std::string_view schema = "table_schema") {
    return connection_.query(
        fmt::format("SELECT table_name, {0}, {1} FROM information_schema.{2} WHERE {0} {3} AND "
                    "table_name {4} {5}",
                    schema, columns, view, schemas_, tables_, rest));
  }

  /// Null for a table that was made meanwhile.
  Relation* relation_of(const SqlRow& row) {
    const auto found = relations_.find({*row[0], *row[1]});
    return found == relations_.end() ? nullptr : &found->second;
  }

  void read_tables(bool with_estimates) {
    for (const SqlRow& row :
         select(with_estimates ? "table_type, engine, table_rows" : "table_type, engine, 0",
                "tables")) {
      const StreamId id{*row[0], *row[1]};
      Relation& relation = relations_[id] = {.table = {.id = id, .has_plain_text = has_plain_text},
                                             .kind = *row[2],
                                             .engine = row[3].value_or("")};
      relation.table.hints.named_only =
          !relation.is_table() || extract::is_bookkeeping_table(id.name);
      if (row[4] != "0") relation.table.estimated_rows = parse_integer(row[4].value_or(""));
    }
  }

  /// MariaDB's JSON is a LONGTEXT with a check.
  void read_json_checks() {
    for (const SqlRow& row : select("check_clause", "check_constraints", "", "constraint_schema"))
      checks_.insert({{*row[0], *row[1]}, *row[2]});
  }

  void read_columns() {
    for (const SqlRow& row :
         select("column_name, column_type, character_set_name, is_nullable, extra, privileges",
                "columns", "ORDER BY ordinal_position")) {
      Relation* const relation = relation_of(row);
      if (relation == nullptr) continue;
      const bool is_json =
          row[3] == "longtext" && row[4] == "utf8mb4" &&
          checks_.contains({relation->table.id, "json_valid(" + quote_name(*row[2]) + ")"});
      relation->columns.push_back(
          {*row[2], ColumnType::parse(is_json ? "json" : *row[3], row[4].value_or("")),
           row[5] == "YES", row[6].value_or("").find("auto_increment") != std::string::npos,
           row[6].value_or("").find(" GENERATED") != std::string::npos});
      if (row[7].value_or("").find("select") != std::string::npos)
        relation->table.columns.push_back(to_source_column(relation->columns.back()));
    }
  }

  void read_keys() {
    for (const SqlRow& row : select("index_name, seq_in_index, column_name", "statistics",
                                    "AND non_unique = 0 ORDER BY BINARY table_schema, BINARY "
                                    "table_name, index_name, seq_in_index")) {
      Relation* const relation = relation_of(row);
      if (relation == nullptr) continue;
      if (row[3] == "1" || relation->unique_keys.empty()) relation->unique_keys.emplace_back();
      // An expression has no name.
      relation->unique_keys.back().push_back(row[4].value_or(""));
      if (row[2] == "PRIMARY") relation->table.key.push_back(*row[4]);
    }
  }

  void describe_access(Relation& relation) {
    extract::Table& table = relation.table;
    if (relation.columns.empty()) {
      table.hints.problem = "the server cannot describe it. If it is a view, create it again";
    } else if (table.columns.empty()) {
      table.hints.problem =
          "the user may not read it. " + grant_advice(connection_, "SELECT", sql_name(table.id));
    } else if (table.columns.size() < relation.columns.size()) {
      relation.warn_of_hidden_columns();
    }
  }

  Connection& connection_;
  std::string schemas_;
  std::string tables_;
  Relations relations_;
  std::set<std::pair<StreamId, std::string>> checks_;
};

/// As information_schema would spell it.
std::string declared_type(const mysql::ResultColumn& column) {
  using Wire = binlog::WireType;
  if (!column.extended_type.empty()) return column.extended_type;
  const std::string sign = column.is_unsigned ? " unsigned" : "";
  const unsigned second_digits = std::min(column.decimals, 6U);
  switch (static_cast<Wire>(column.type)) {
    case Wire::int8: return "tinyint" + sign;
    case Wire::int16: return "smallint" + sign;
    case Wire::int24: return "mediumint" + sign;
    case Wire::int32: return "int" + sign;
    case Wire::int64: return "bigint" + sign;
    case Wire::year: return "year";
    case Wire::decimal: {
      const std::uint64_t marks = (column.decimals > 0 ? 1 : 0) + (column.is_unsigned ? 0 : 1);
      return fmt::format("decimal({},{})", column.length - marks, column.decimals);
    }
    case Wire::single: return "float";
    case Wire::double_: return "double";
    case Wire::bit: return fmt::format("bit({})", column.length);
    case Wire::date: return "date";
    case Wire::old_datetime: return fmt::format("datetime({})", second_digits);
    case Wire::old_timestamp: return fmt::format("timestamp({})", second_digits);
    case Wire::old_time: return fmt::format("time({})", second_digits);
    case Wire::json: return "json";
    case Wire::geometry: return "geometry";
    case Wire::null: return "longtext";
    default: break;
  }
  constexpr std::uint64_t bytes_per_character = 4;
  if (column.is_binary) return "longblob";
  if (column.has_labels || column.length == 0 || column.length > 255 * bytes_per_character)
    return "longtext";
  return fmt::format("varchar({})",
                     (column.length + bytes_per_character - 1) / bytes_per_character);
}

}  // namespace

const TableColumn* Relation::column(std::string_view name) const {
  auto found = std::ranges::find(columns, name, &TableColumn::name);
  if (found == columns.end()) {
    found = std::ranges::find(columns, fold_case(name),
                              [](const TableColumn& each) { return fold_case(each.name); });
  }
  return found == columns.end() ? nullptr : &*found;
}

void Relation::warn_of_hidden_columns() {
  if (std::exchange(hides_columns, true)) return;
  table.warnings.push_back(Warning::about(
      table.id, WarningCode::columns_left_out,
      "the user may not read all its columns, and those are left out. Grant SELECT on the whole "
      "table, or accept this warning"));
}

std::string sql_name(const StreamId& table) {
  return quote_name(table.space) + "." + quote_name(table.name);
}

std::string sql_from(const StreamId& table, const std::string& query) {
  return query.empty() ? sql_name(table)
                       : extract::enclosed(query) + " AS " + quote_name(table.name);
}

std::string grant_advice(Connection& connection, std::string_view privileges,
                         std::string_view scope) {
  const std::string account = *connection.query("SELECT CURRENT_USER()")[0][0];
  const std::size_t at = account.rfind('@');
  return fmt::format(
      "Run: GRANT {} ON {} TO {};", privileges, scope,
      mysql::with_parameters("$1@$2", {account.substr(0, at), account.substr(at + 1)}));
}

Relations find_relations(Connection& connection, const std::string& database) {
  const std::string schemas =
      database.empty() ? "NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')"
                       : "= " + sql_list({database});
  return CatalogReader(connection, schemas, "IS NOT NULL").read(false);
}

Relations find_relations(Connection& connection, const std::vector<StreamId>& tables) {
  if (tables.empty()) return {};
  std::set<std::string> schemas;
  std::set<std::string> names;
  for (const StreamId& table : tables) {
    schemas.insert(table.space);
    names.insert(table.name);
  }
  return CatalogReader(connection, "IN " + sql_list(schemas), "IN " + sql_list(names)).read(true);
}

Relation describe_query(Connection& connection, const StreamId& stream, const std::string& sql) {
  Relation relation{.table = {.id = stream, .has_plain_text = has_plain_text, .selection = {sql}}};
  try {
    for (const mysql::ResultColumn& column :
         connection.open("SELECT * FROM " + sql_from(stream, sql) + " LIMIT 0").columns()) {
      relation.columns.push_back({column.name, ColumnType::parse(declared_type(column), "")});
      relation.table.columns.push_back(to_source_column(relation.columns.back()));
    }
  } catch (const mysql::ServerError& error) {
    if (error.kind() == ErrorKind::transient) throw;
    relation.table.hints.problem = extract::describe_sql_error("sql", error);
  }
  return relation;
}

}  // namespace culvert::mysql_source
