#include <algorithm>

#include "connectors/mysql/source/cdc/binary_log.hpp"
#include "connectors/mysql/source/cdc/setup.hpp"
#include "connectors/mysql/source/snapshot.hpp"
#include "connectors/sdk/config.hpp"
#include "connectors/sdk/connector.hpp"
#include "connectors/shared/extract/log/change_log.hpp"
#include "connectors/shared/extract/read.hpp"

namespace culvert::mysql_source {
namespace {

bool reads_log(const Json& config) { return config["replication"].text() == "cdc"; }

Connection connect(const Json& config) {
  return Connection(mysql::Server::from_config(config), Connection::Purpose::reading);
}

/// What the source offers.
Relations browse(Connection& connection, const Json& config) {
  std::string database = config["schema"].text();
  if (database.empty()) database = connection.query("SELECT database()")[0][0].value_or("");
  Relations relations = find_relations(connection, database);
  if (!relations.empty() || database.empty()) return relations;
  const std::vector<std::string> names = first_column(connection.query("SHOW DATABASES"));
  if (std::ranges::count(names, database) > 0) return relations;
  throw Error(ErrorKind::configuration, "the source has no database '{}' that the user may read.{}",
              database, did_you_mean(database, names));
}

void warn_of_engines(const Relations& relations, Emitter& out) {
  for (const auto& [id, relation] : relations) {
    if (relation.table.hints.named_only || relation.is_transactional()) continue;
    out.warn(Warning::about(
        id, WarningCode::stream_problem,
        cdc::engine_problem(relation, "it is read as of a later moment than the other tables")));
  }
}

class MysqlSource : public Source {
 public:
  Json spec() const override {
    return extract::as_database_spec(make_spec(R"({
      "title": "MySQL and MariaDB source",
      "required": ["url"],
      "properties": {
        "url": {
          "type": "string", "airbyte_secret": true,
          "description": "mysql://user:password@host:3306/database, with the optional parameters ssl-mode, ssl-ca, ssl-cert, ssl-key and socket."
        },
        "schema": {
          "type": "string",
          "description": "Offer this database's tables. By default the one in the url, and without that all."
        },
        "replication": {
          "type": "string", "enum": ["cursor", "cdc"], "default": "cursor",
          "description": "How incremental reads find changes: by a cursor column, or in the binary log."
        },
        "lock_timeout": {
          "type": "string", "default": "1m",
          "description": "How long to wait for another program's lock."
        }
      }
    })"));
  }

  void check(const Json& config, Emitter& out) override {
    Connection connection = connect(config);
    const Relations relations = browse(connection, config);
    if (!reads_log(config)) return warn_of_engines(relations, out);
    cdc::check(connection, mysql::Server::from_config(config), relations, out);
  }

  Catalog discover(const Json& config, Emitter& out) override {
    Connection connection = connect(config);
    Catalog catalog;
    for (auto& [id, relation] : browse(connection, config)) {
      extract::pass_over_if_denied(relation.table, out);
      if (!relation.table.hints.named_only) extract::announce_warnings(relation.table, out);
      Stream& stream = catalog.streams.emplace_back(relation.table.to_stream());
      if (!reads_log(config)) continue;
      stream.hints.incremental_problem = cdc::problem_of(relation);
      extract::add_log_fields(stream);
    }
    for (const auto& [name, sql] : config["queries"].members()) {
      Stream& stream = catalog.streams.emplace_back(
          describe_query(connection, {name}, sql.text()).table.to_stream());
      if (reads_log(config)) stream.hints.incremental_problem = extract::query_has_no_log;
    }
    return catalog;
  }

  void read(const Json& config, const ConfiguredCatalog& catalog, const SavedState& state,
            Emitter& out) override {
    const mysql::Server server = mysql::Server::from_config(config);
    if (reads_log(config) && std::ranges::any_of(catalog.streams, &ConfiguredStream::incremental))
      return cdc::read(server, catalog, state, out);
    Snapshot snapshot(server, catalog);
    extract::Lanes lanes(snapshot, out, catalog.options);
    extract::read_catalog(lanes, catalog, state);
  }
};

}  // namespace
}  // namespace culvert::mysql_source

int main(int argc, char** argv) {
  culvert::mysql_source::MysqlSource source;
  return culvert::run_connector(source, argc, argv);
}
