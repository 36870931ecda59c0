#include "connectors/duckdb/destination/duckdb_user_tables.hpp"

#include <regex>

#include "connectors/duckdb/destination/duckdb_dialect.hpp"
#include "protocol/error.hpp"
#include "protocol/text.hpp"

namespace culvert::duckdb {
namespace {

class DuckdbUserTables final : public UserTables {
 public:
  explicit DuckdbUserTables(Session& session) : session_(session) {}

  std::optional<UserTable> find(const TableName& name) override {
    const std::vector<SqlRow> rows = session_.query(R"(
        SELECT c.schema_name, c.table_name, column_name, data_type,
               CAST(is_generated AS INTEGER),
               regexp_extract(column_default, '^nextval\((''.*'')\)$', 1)
        FROM duckdb_columns() AS c JOIN duckdb_tables() AS t USING (database_name, table_oid)
        WHERE database_name = $1 AND lower(c.schema_name) = lower($2) AND lower(c.table_name) = lower($3)
        ORDER BY column_index)",
                                                    {catalog_name, name.schema, name.name});
    if (rows.empty()) return std::nullopt;
    UserTable table{{*rows[0][0], *rows[0][1]}};
    for (const SqlRow& row : rows) {
      UserColumn& column = table.columns.emplace_back(UserColumn{*row[2], *row[3], row[4] == "1"});
      const std::string& type = column.sql_type;
      column.cast = {{"CAST(", " AS " + type + ")"}};
      const bool lists_numbers =
          std::regex_match(type, std::regex(R"((\w*INT(EGER)?|DECIMAL\(.*\))\[\])"));
      if (lists_numbers || type == "TIMESTAMP_S" || type == "TIMESTAMP_MS") {
        const std::string whole = lists_numbers ? " AS DOUBLE[])" : " AS TIMESTAMP)";
        column.kept = {{"CAST(CAST(", " AS " + type + ")" + whole}};
        column.whole = {{"CAST(", whole}};
      }
      if (row[5].value_or("").empty()) continue;
      // A default finds its sequence beside its table, and a query does not.
      const std::string schema = row[5]->find('.') == std::string::npos
                                     ? session_.dialect().quote(table.name.schema) + "."
                                     : "";
      column.sequence =
          "'" + catalog_name + "." + replace_all(schema, "'", "''") + row[5]->substr(1);
    }
    return table;
  }

  std::vector<ForeignKey> foreign_keys() override {
    return group_foreign_keys(session_.query(R"(
        SELECT constraint_name, schema_name, table_name, unnest(constraint_column_names), schema_name,
               referenced_table, unnest(referenced_column_names)
        FROM duckdb_constraints() WHERE database_name = $1 AND constraint_type = 'FOREIGN KEY')",
                                             {catalog_name}));
  }

  bool can_suspend_keys() override { return false; }
  void suspend_checks(bool /*suspended*/) override {}

  /// DuckDB cannot set a sequence, so we draw from it.
  void advance_sequence(const UserTable& table, const UserColumn& column) override {
    const Dialect& dialect = session_.dialect();
    const std::int64_t behind =
        query_count(session_, fmt::format("SELECT CAST(max({}) - nextval({}) AS BIGINT) FROM {}",
                                          dialect.quote(column.name), column.sequence,
                                          dialect.table(table.name)));
    if (behind > 0)
      query_count(session_,
                  fmt::format("SELECT max(nextval({})) FROM range({})", column.sequence, behind));
  }

 private:
  Session& session_;
};

}  // namespace

std::unique_ptr<UserTables> make_user_tables(Session& session) {
  return std::make_unique<DuckdbUserTables>(session);
}

}  // namespace culvert::duckdb
