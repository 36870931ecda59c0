#include "connectors/mysql/source/cdc/indirect_writes.hpp"

#include <algorithm>

namespace culvert::mysql_source::cdc {

bool IndirectWrites::may_reach(const binlog::Statement& write, const std::string& database) {
  const auto passes_on = [&](const std::string& word) { return passing_names().contains(word); };
  const auto is_beside = [&](const StreamId& table) {
    return settings_.comparable(table).space == database;
  };
  return std::ranges::any_of(write.words, passes_on) ||
         (std::ranges::any_of(write.tables, is_beside) && !sees_triggers(database));
}

const std::set<std::string>& IndirectWrites::passing_names() {
  if (passing_names_) return *passing_names_;
  passing_names_.emplace();
  for (const char* names :
       {"table_name FROM information_schema.views WHERE table_schema",
        "event_object_table FROM information_schema.triggers WHERE trigger_schema",
        "routine_name FROM information_schema.routines WHERE routine_schema"}) {
    for (const SqlRow& row :
         connection_.query(fmt::format("SELECT {} NOT IN ('mysql', 'sys')", names)))
      passing_names_->insert(fold_case(*row[0]));
  }
  return *passing_names_;
}

/// Without the privilege, a table that seems to have no trigger may have one.
bool IndirectWrites::sees_triggers(const std::string& database) {
  if (sees_triggers_.contains(database)) return sees_triggers_.at(database);
  const std::vector<SqlRow> grants = connection_.query(R"(
      SELECT 1 FROM (SELECT grantee, privilege_type FROM information_schema.user_privileges
                     UNION SELECT grantee, privilege_type FROM information_schema.schema_privileges
                           WHERE $1 LIKE table_schema) AS granted
      WHERE privilege_type = 'TRIGGER' AND HEX(REPLACE(grantee, $2, '')) = HEX(CURRENT_USER()))",
                                                       {database, "'"});
  return sees_triggers_[database] = !grants.empty();
}

}  // namespace culvert::mysql_source::cdc
