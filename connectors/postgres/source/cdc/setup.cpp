#include "connectors/postgres/source/cdc/setup.hpp"

#include "connectors/postgres/source/cdc/publication.hpp"
#include "connectors/postgres/source/cdc/slot.hpp"
#include "connectors/shared/extract/read.hpp"

namespace culvert::postgres_source::cdc {

std::optional<Settings> Settings::from_config(const Json& config) {
  if (config["replication"].text() == "cdc") {
    const std::string& publication = config["publication"].text();
    // A snapshot waits for every writing transaction on the server, and some are long.
    return Settings{postgres::Server::from_config(config, std::chrono::minutes(10)),
                    config["slot"].text(), publication.empty() ? "culvert" : publication};
  }
  if (!config["slot"].is_null()) {
    throw Error(ErrorKind::configuration, "`slot` has no effect without `replication: cdc`");
  }
  return std::nullopt;
}

void require_logical_replication(postgres::Connection& connection, const Settings& settings) {
  const SqlRow row = connection.query(R"(
      SELECT current_setting('wal_level'), pg_is_in_recovery(), rolsuper OR rolreplication, rolname
      FROM pg_roles WHERE rolname = session_user)")[0];
  if (row[1] == "t") {
    throw Error(ErrorKind::configuration,
                "`replication: cdc` needs the primary server, and the url names a standby");
  }
  if (row[0] != "logical") {
    throw Error(
        ErrorKind::configuration,
        "`replication: cdc` needs wal_level to be logical, and it is {}. Restart the server "
        "after: ALTER SYSTEM SET wal_level = logical;",
        *row[0]);
  }
  // Hosted servers grant the right through roles of their own, so only trying tells.
  try {
    connect_for_replication(settings.server);
  } catch (const Error& error) {
    if (row[2] == "t") throw error.within("for replication, which cannot go through a pooler");
    throw Error(ErrorKind::configuration,
                "the user '{}' may not read the log. Run: ALTER ROLE {} REPLICATION;", *row[3],
                quote_identifier(*row[3]));
  }
}

void check(postgres::Connection& connection, const Settings& settings, const Relations& relations,
           Emitter& out) {
  require_logical_replication(connection, settings);
  if (!settings.slot.empty()) Slot::require_valid_name(settings.slot);
  const Publication publication(connection, settings.publication);
  const CapturedTables tables = inspect_tables(connection, relations, publication);
  std::vector<const CapturedTable*> unpublishable;
  for (const auto& [id, table] : tables) {
    const extract::Table& offered = table.relation.table;
    if (offered.hints.named_only || !offered.hints.problem.empty()) continue;
    std::string text = table.problem(offered.key);
    if (text.empty() && !publication.can_have(table)) {
      unpublishable.push_back(&table);
    }
    if (text.empty()) text = publication.problem(table);
    if (text.empty()) text = table.advice();
    if (!text.empty()) out.warn(Warning::about(id, WarningCode::stream_problem, text));
  }
  if (unpublishable.empty()) return;
  const std::string text =
      "the user may not publish some tables. For those that you sync, have "
      "their owner run: " +
      publication.statement_to_add(unpublishable);
  if (!publication.exists() && !publication.writable()) {
    throw Error(ErrorKind::configuration, "{}", text);
  }
  out.warn({WarningCode::stream_problem, {}, text});
}

Catalog discover(postgres::Connection& connection, const Settings& settings,
                 const Relations& relations, Emitter& out) {
  const Publication publication(connection, settings.publication);
  Catalog catalog;
  for (const auto& [id, table] : inspect_tables(connection, relations, publication)) {
    const extract::Table& offered = table.relation.table;
    if (!offered.hints.named_only) extract::announce_warnings(offered, out);
    Stream& stream = catalog.streams.emplace_back(offered.to_stream());
    std::string& problem = stream.hints.incremental_problem = table.problem(offered.key);
    if (problem.empty() && !publication.can_have(table)) {
      problem = fmt::format(
          "the user may not publish it. `culvert check` gives one statement for all such tables; "
          "for this one, have its owner run: {}",
          publication.statement_to_add({&table}));
    }
    extract::add_log_fields(stream);
  }
  return catalog;
}

}  // namespace culvert::postgres_source::cdc
