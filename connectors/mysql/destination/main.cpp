#include "connectors/mysql/destination/mysql_warehouse.hpp"
#include "connectors/shared/load/database_destination.hpp"

namespace culvert::mysql {
namespace {

class MysqlDestination final : public DatabaseDestination {
  std::string_view config_schema() const override {
    return R"({
      "title": "MySQL and MariaDB destination",
      "required": ["url"],
      "properties": {
        "url": {
          "type": "string",
          "airbyte_secret": true,
          "description": "mysql://user:password@host:3306/database, with the optional parameters ssl-mode, ssl-ca, ssl-cert, ssl-key and socket."
        },
        "schema": {
          "type": "string",
          "description": "The database for all tables, created if missing. By default the one in the url."
        },
        "lock_timeout": {
          "type": "string", "default": "1m",
          "description": "How long to wait for another program's lock."
        }
      }
    })";
  }

  Capabilities own_capabilities() const override { return {.schemas = true}; }

  std::unique_ptr<Warehouse> open(const Json& config, Intent /*intent*/) const override {
    return open_warehouse(Server::from_config(config), config["schema"].text());
  }
};

}  // namespace
}  // namespace culvert::mysql

int main(int argc, char** argv) {
  culvert::mysql::MysqlDestination destination;
  return culvert::run_connector(destination, argc, argv);
}
