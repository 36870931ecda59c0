#include "connectors/sqlite/destination/sqlite_user_tables.hpp"

#include <regex>

#include "protocol/error.hpp"
#include "protocol/text.hpp"

namespace culvert::sqlite {
namespace {

class SqliteUserTables final : public UserTables {
 public:
  explicit SqliteUserTables(Session& session) : session_(session) {}

  std::optional<UserTable> find(const TableName& name) override {
    const std::vector<SqlRow> found = session_.query(R"(
        SELECT name, EXISTS (SELECT 1 FROM main.sqlite_master
                             WHERE type = 'trigger' AND tbl_name = t.name COLLATE NOCASE)
        FROM main.sqlite_master AS t WHERE type = 'table' AND name = $1 COLLATE NOCASE)",
                                                     {name.name});
    if (found.empty()) return std::nullopt;
    UserTable table{{"", *found[0][0]}, {}, found[0][1] == "1"};
    for (const SqlRow& row : session_.query(
             "SELECT name, type, hidden FROM pragma_table_xinfo($1, 'main')", {table.name.name})) {
      UserColumn& column = table.columns.emplace_back(UserColumn{*row[0], *row[1], row[2] != "0"});
      // Under any other declared type, SQLite stores the text '007' as the number 7.
      const std::string type = ascii_lower(column.sql_type);
      if (type.empty() || std::regex_search(type, std::regex("char|clob|text|blob|^any$")))
        continue;
      column.kept = {{"CASE WHEN typeof(", ") = 'text' AND CAST(", " AS NUMERIC) = ",
                      " THEN CAST(CAST(", " AS NUMERIC) AS TEXT) ELSE ", " END"}};
    }
    return table;
  }

  /// A key that names no columns of its parent means the primary key.
  std::vector<ForeignKey> foreign_keys() override {
    return group_foreign_keys(session_.query(R"(
        SELECT t.name || ' ' || (k.id + 1), '', t.name, k."from", '', p.name, coalesce(k."to", c.name)
        FROM main.sqlite_master AS t, pragma_foreign_key_list(t.name, 'main') AS k
        JOIN main.sqlite_master AS p ON p.type = 'table' AND p.name = k."table" COLLATE NOCASE
        LEFT JOIN pragma_table_info(p.name, 'main') AS c ON c.pk = k.seq + 1
        WHERE t.type = 'table' AND coalesce(k."to", c.name) IS NOT NULL ORDER BY t.name, k.id, k.seq)",
                                             {}));
  }

  // SQLite checks no foreign key unless a connection asks it to.
  bool can_suspend_keys() override { return true; }
  void suspend_checks(bool /*suspended*/) override {}

 private:
  Session& session_;
};

}  // namespace

std::unique_ptr<UserTables> make_user_tables(Session& session) {
  return std::make_unique<SqliteUserTables>(session);
}

}  // namespace culvert::sqlite
