#include "connectors/postgres/destination/postgres_warehouse.hpp"
#include "connectors/shared/load/database_destination.hpp"

namespace culvert::postgres {
namespace {

class PostgresDestination final : public DatabaseDestination {
  std::string_view config_schema() const override {
    return R"({
      "title": "PostgreSQL destination",
      "required": ["url"],
      "properties": {
        "url": {
          "type": "string",
          "airbyte_secret": true,
          "description": "postgresql://user:password@host/database, or anything else that libpq accepts."
        },
        "schema": {
          "type": "string",
          "description": "Where all tables go. By default each stream's namespace, or public."
        },
        "lock_timeout": {
          "type": "string", "default": "1m",
          "description": "How long to wait for another program's lock."
        }
      }
    })";
  }

  Capabilities own_capabilities() const override { return {.dbt = true, .schemas = true}; }

  std::unique_ptr<Warehouse> open(const Json& config, Intent /*intent*/) const override {
    return open_warehouse(Server::from_config(config), config["schema"].text());
  }
};

}  // namespace
}  // namespace culvert::postgres

int main(int argc, char** argv) {
  culvert::postgres::PostgresDestination destination;
  return culvert::run_connector(destination, argc, argv);
}
