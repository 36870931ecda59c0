#include <algorithm>

#include "connectors/postgres/source/cdc/capture.hpp"
#include "connectors/postgres/source/cdc/setup.hpp"
#include "connectors/postgres/source/snapshot.hpp"
#include "connectors/sdk/config.hpp"
#include "connectors/sdk/connector.hpp"
#include "connectors/shared/extract/log/change_log.hpp"
#include "connectors/shared/extract/read.hpp"

namespace culvert::postgres_source {
namespace {

void require_schema(postgres::Connection& connection, const std::string& schema) {
  if (schema.empty()) return;
  std::vector<std::string> names;
  for (const SqlRow& row : connection.query("SELECT nspname FROM pg_namespace")) {
    if (row[0] == schema) return;
    names.push_back(*row[0]);
  }
  throw Error(ErrorKind::configuration, "the source has no schema '{}'.{}", schema,
              did_you_mean(schema, names));
}

/// Starts a transaction, and finds what the source offers.
Relations begin_browsing(postgres::Connection& connection, const std::string& schema) {
  begin_reading(connection);
  require_schema(connection, schema);
  TypeCatalog types(connection);
  return find_relations(connection, types, schema);
}

Catalog to_catalog(const Relations& relations, Emitter& out) {
  Catalog catalog;
  for (const auto& [id, relation] : relations) {
    if (!relation.table.hints.named_only) extract::announce_warnings(relation.table, out);
    catalog.streams.push_back(relation.table.to_stream());
  }
  return catalog;
}

class PostgresSource : public Source {
 public:
  Json spec() const override {
    Json spec = extract::as_database_spec(make_spec(R"({
      "title": "PostgreSQL source",
      "required": ["url"],
      "properties": {
        "url": {
          "type": "string", "airbyte_secret": true,
          "description": "A libpq URL or connection string. PG* variables and .pgpass apply."
        },
        "schema": {"type": "string", "description": "Offer only this schema's tables."},
        "replication": {
          "type": "string", "enum": ["cursor", "cdc"], "default": "cursor",
          "description": "How incremental reads find changes: by a cursor column, or in the log."
        },
        "slot": {
          "type": "string",
          "description": "For cdc: the replication slot. By default culvert_CONNECTION_DATABASE."
        },
        "publication": {
          "type": "string", "default": "culvert",
          "description": "For cdc: the publication that lists the tables."
        },
        "lock_timeout": {
          "type": "string",
          "description": "How long to wait for another program's lock. By default 1m; for cdc's first copy, 10m."
        }
      }
    })"));
    Capabilities capabilities = Capabilities::from_spec(spec);
    capabilities.upkeep = true;
    capabilities.add_to(spec);
    return spec;
  }

  void check(const Json& config, Emitter& out) override {
    const auto capture = cdc::Settings::from_config(config);
    postgres::Connection connection = connect(postgres::Server::from_config(config), "check");
    const Relations relations = begin_browsing(connection, config["schema"].text());
    if (capture) cdc::check(connection, *capture, relations, out);
    connection.execute("ROLLBACK");
  }

  Catalog discover(const Json& config, Emitter& out) override {
    const auto capture = cdc::Settings::from_config(config);
    postgres::Connection connection = connect(postgres::Server::from_config(config), "discover");
    Relations relations = begin_browsing(connection, config["schema"].text());
    for (auto& [id, relation] : relations) extract::pass_over_if_denied(relation.table, out);
    Catalog catalog =
        capture ? cdc::discover(connection, *capture, relations, out) : to_catalog(relations, out);
    TypeCatalog types(connection);
    for (const auto& [name, sql] : config["queries"].members()) {
      Stream& stream = catalog.streams.emplace_back(
          describe_query(connection, types, {name}, sql.text()).table.to_stream());
      if (capture) stream.hints.incremental_problem = extract::query_has_no_log;
    }
    // A pooler discards a connection that its client leaves inside a transaction.
    connection.execute("ROLLBACK");
    return catalog;
  }

  void read(const Json& config, const ConfiguredCatalog& catalog, const SavedState& state,
            Emitter& out) override {
    if (catalog.options.action == RunAction::remove)
      return remove(config, catalog.options, state, out);
    postgres::Connection connection = connect(postgres::Server::from_config(config), "read");
    const auto capture = cdc::Settings::from_config(config);
    if (capture && std::ranges::any_of(catalog.streams, &ConfiguredStream::incremental)) {
      return cdc::read(connection, *capture, catalog, state, out);
    }
    Snapshot snapshot(connection, catalog);
    extract::Lanes lanes(snapshot, out, catalog.options);
    extract::read_catalog(lanes, catalog, state);
    connection.execute("ROLLBACK");
  }

 private:
  /// A connection that has only ever read by cursor holds nothing in the server.
  static void remove(const Json& config, const RunOptions& options, const SavedState& state,
                     Emitter& out) {
    const auto capture = cdc::Settings::from_config(config);
    if (!capture && !state.is_shared()) return;
    const postgres::Server server = postgres::Server::from_config(config);
    postgres::Connection connection = connect(server, "remove");
    cdc::remove_slot(connection, capture.value_or(cdc::Settings{server}), options, state, out);
  }
};

}  // namespace
}  // namespace culvert::postgres_source

int main(int argc, char** argv) {
  culvert::postgres_source::PostgresSource source;
  return culvert::run_connector(source, argc, argv);
}
