#include "connectors/mysql/destination/mysql_user_tables.hpp"

#include "protocol/error.hpp"
#include "protocol/text.hpp"

namespace culvert::mysql {
namespace {

class MysqlUserTables final : public UserTables {
 public:
  explicit MysqlUserTables(Session& session) : session_(session) {}

  std::optional<UserTable> find(const TableName& name) override {
    const std::vector<SqlRow> found = session_.query(R"(
        SELECT table_schema, table_name, engine FROM information_schema.tables
        WHERE table_schema = $1 AND table_name = $2 AND table_type <> 'VIEW')",
                                                     {name.schema, name.name});
    if (found.empty()) return std::nullopt;
    UserTable table{{*found[0][0], *found[0][1]}};
    const SqlRow place{table.name.schema, table.name.name};
    if (found[0][2] != "InnoDB")
      throw engine_error(session_.dialect(), table.name, found[0][2].value_or(""));
    table.has_triggers = !session_
                              .query(R"(
        SELECT 1 FROM information_schema.triggers
        WHERE event_object_schema = $1 AND event_object_table = $2)",
                                     place)
                              .empty();
    for (const SqlRow& row : session_.query(R"(
        SELECT column_name, column_type, extra LIKE '% GENERATED%', character_set_name, collation_name,
               datetime_precision, is_nullable
        FROM information_schema.columns WHERE table_schema = $1 AND table_name = $2
        ORDER BY ordinal_position)",
                                            place)) {
      UserColumn& column = table.columns.emplace_back(UserColumn{*row[0], *row[1], row[2] == "1"});
      if (row[3])
        column.collation = {{"CONVERT(", fmt::format(" USING {}) COLLATE {}", *row[3], *row[4])}};
      column.replaces_null = column.sql_type.starts_with("timestamp") && row[6] == "NO";
      if (column.sql_type == "json") column.cast = {{"CAST(", " AS JSON)"}};
      // It would read 24 as 2024.
      if (column.sql_type.starts_with("year")) column.kept = {{"GREATEST(", ", 1901)"}};
      if (!row[5] || row[5] == "6" || column.sql_type == "date") continue;
      const bool is_time = column.sql_type == "time" || column.sql_type.starts_with("time(");
      column.kept = {{"CAST(", fmt::format(" AS {}({}))", is_time ? "TIME" : "DATETIME", *row[5])}};
    }
    return table;
  }

  std::vector<ForeignKey> foreign_keys() override {
    return group_foreign_keys(session_.query(R"(
        SELECT constraint_name, table_schema, table_name, column_name, referenced_table_schema,
               referenced_table_name, referenced_column_name
        FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL
        ORDER BY table_schema, table_name, constraint_name, ordinal_position)",
                                             {}));
  }

  bool can_suspend_keys() override { return true; }

  void suspend_checks(bool suspended) override {
    session_.execute(fmt::format("SET foreign_key_checks = {}", suspended ? 0 : 1), {});
  }

 private:
  Session& session_;
};

}  // namespace

Error engine_error(const Dialect& dialect, const TableName& table, const std::string& engine) {
  return {ErrorKind::configuration,
          "'{}' uses the engine {}, which may not roll back a failed run. Run: ALTER TABLE {} "
          "ENGINE = InnoDB",
          table.label(), engine, dialect.table(table)};
}

std::unique_ptr<UserTables> make_user_tables(Session& session) {
  return std::make_unique<MysqlUserTables>(session);
}

}  // namespace culvert::mysql
