#include "connectors/load/database_destination.hpp"
#include "connectors/postgres/destination/postgres_session.hpp"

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

  std::unique_ptr<Session> open(const Json& config, Intent /*intent*/) const override {
    return open_session(Server::from_config(config), config["schema"].text());
  }
};

}  // namespace
}  // namespace culvert::postgres

int main(int argc, char** argv) {
  culvert::postgres::PostgresDestination destination;
  return culvert::run_connector(destination, argc, argv);
}
