#include "connectors/mysql/source/cdc/setup.hpp"

#include "connectors/mysql/source/cdc/cascades.hpp"

namespace culvert::mysql_source::cdc {
namespace {

bool is_replica(Connection& connection) {
  if (connection.is_mariadb())
    return connection.query("SHOW GLOBAL STATUS LIKE 'slaves_running'").at(0)[1] != "0" ||
           connection.query("SELECT @@read_only AND @@gtid_slave_pos <> ''")[0][0] == "1";
  return !connection
              .query(connection.version() >= 8'00'22 ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS")
              .empty();
}

std::vector<std::string> faults_of(Connection& connection, const LogSettings& settings) {
  std::vector<std::string> faults;
  if (settings["log_bin"] != "ON")
    faults.emplace_back(
        "the binary log is off. Put log_bin in the server's option file, and restart it.");
  const std::map<std::string, std::string> needs{
      {"binlog_format", "ROW"}, {"binlog_row_image", "FULL"}, {"binlog_row_value_options", ""}};
  for (const auto& [name, value] : needs) {
    if (settings[name] == value) continue;
    faults.push_back(
        fmt::format("{0} is {1}. Set it in the server's option file too, have the writers connect "
                    "again, and first run: SET GLOBAL {0} = '{2}';",
                    name, settings[name], value));
  }
  const std::string relaying =
      connection.is_mariadb() ? "log_slave_updates" : "log_replica_updates";
  if ((settings[relaying] == "OFF" || settings["log_slave_updates"] == "OFF") &&
      is_replica(connection)) {
    faults.push_back(fmt::format(
        "this replica does not log what it replays. Put {} in its option file, and restart it.",
        relaying));
  }
  return faults;
}

void require_none(const std::vector<std::string>& faults) {
  if (faults.empty()) return;
  throw Error(ErrorKind::configuration, "for `replication: cdc`, {}", join(faults, " Also, "));
}

/// Asks for a table that is not there, so that no writer has to wait.
bool may_lock(Connection& connection, const std::string& database) {
  try {
    connection.execute(fmt::format("LOCK TABLES {} READ", sql_name({"no such table", database})));
    connection.execute("UNLOCK TABLES");
    return true;
  } catch (const mysql::ServerError& error) {
    if (error.kind() == ErrorKind::transient) throw;
    return !error.is_database_denial();
  }
}

/// Empty if the log is off, or the user may not read it.
std::optional<LogEnd> try_log(Connection& connection, const mysql::Server& server,
                              const LogSettings& settings, std::vector<std::string>& faults) {
  try {
    faults = faults_of(connection, settings);
    if (settings["log_bin"] != "ON") return std::nullopt;
    LogEnd end = LogEnd::of(connection, settings);
    creation_of(server, end.place);
    return end;
  } catch (const mysql::ServerError& error) {
    if (!error.is_denial()) throw;
    faults.push_back(log_denial(connection));
    return std::nullopt;
  }
}

std::string cascade_problem(ForeignKeys& keys, const StreamId& table) {
  std::set<std::string> parents;
  try {
    for (const Cascade& cascade : keys.cascades_into(table)) parents.insert(cascade.parent.label());
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::configuration) throw;
    return error.what();
  }
  if (parents.empty()) return "";
  return fmt::format(
      "{}. After a delete or a change of key in {}, it is read again, or under `append` the run "
      "fails",
      cascade_advice, some_of({parents.begin(), parents.end()}));
}

}  // namespace

void require_row_log(Connection& connection, const LogSettings& settings) {
  require_none(faults_of(connection, settings));
}

std::string log_denial(Connection& connection) {
  return "the user may not read the log. " +
         grant_advice(connection, "REPLICATION SLAVE, REPLICATION CLIENT", "*.*");
}

std::string engine_problem(const Relation& relation, std::string_view consequence) {
  return fmt::format(
      "no snapshot covers its engine {}, so {}. Run: ALTER TABLE {} ENGINE = InnoDB;",
      relation.engine, consequence, sql_name(relation.table.id));
}

std::string problem_of(const Relation& relation, const LogEnd* end) {
  const StreamId& id = relation.table.id;
  if (relation.kind != "BASE TABLE")
    return "the log does not describe the rows of views, sequences or system-versioned tables. Use "
           "`read: full_refresh`";
  if (!relation.is_transactional())
    return engine_problem(relation, "a copy of it cannot be joined to the log");
  if (relation.hides_columns) {
    return fmt::format(
        "the log's rows can be read only by a user who sees all the columns. Grant SELECT on all "
        "of {}",
        sql_name(id));
  }
  for (const TableColumn& column : relation.columns) {
    if (column.type.declared.find("/* mariadb-5.3 */") == std::string::npos) continue;
    return fmt::format(
        "its column '{}' has an old format, which the log does not describe. Run: ALTER TABLE {} "
        "FORCE;",
        column.name, sql_name(id));
  }
  if (end == nullptr || end->has_changes_of(id.space)) return "";
  return "the server leaves its database out of the log. Change binlog_do_db or binlog_ignore_db, "
         "and restart it";
}

void check(Connection& connection, const mysql::Server& server, const Relations& relations,
           Emitter& out) {
  const LogSettings settings = LogSettings::of(connection);
  std::vector<std::string> faults;
  const std::optional<LogEnd> end = try_log(connection, server, settings, faults);
  std::set<std::string> databases;
  for (const auto& entry : relations) databases.insert(entry.first.space);
  for (const std::string& database : databases) {
    if (connection.is_mariadb() || may_lock(connection, database)) continue;
    const std::string text =
        "the user must lock tables for a moment, to join their first copy to the log. " +
        grant_advice(connection, "LOCK TABLES", quote_name(database) + ".*");
    databases.size() == 1 ? faults.push_back(text)
                          : out.warn({WarningCode::stream_problem, {}, text});
  }
  require_none(faults);

  if (!end->only_databases.empty() || !end->ignored_databases.empty()) {
    out.warn({WarningCode::stream_problem,
              {},
              "the server filters its log by database, and so omits a TRUNCATE or an ALTER from a "
              "session whose default database it leaves out. Remove binlog_do_db and "
              "binlog_ignore_db, or have such sessions USE the table's database"});
  }
  ForeignKeys keys(connection, settings);
  for (const auto& [id, relation] : relations) {
    if (relation.table.hints.named_only || !relation.table.hints.problem.empty()) continue;
    std::string text = problem_of(relation, &end.value());
    if (text.empty()) text = cascade_problem(keys, id);
    if (!text.empty()) out.warn(Warning::about(id, WarningCode::stream_problem, text));
  }
}

}  // namespace culvert::mysql_source::cdc
