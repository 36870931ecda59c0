#include "connectors/duckdb/destination/duckdb_warehouse.hpp"
#include "connectors/shared/load/database_destination.hpp"

namespace culvert::duckdb {
namespace {

class DuckdbDestination final : public DatabaseDestination {
  std::string_view config_schema() const override {
    return R"({
      "title": "DuckDB destination",
      "required": ["path"],
      "properties": {
        "path": {"type": "string", "description": "The database file. It is created if missing."},
        "schema": {
          "type": "string",
          "description": "Where all tables go. By default each stream's namespace, or main."
        },
        "memory_limit": {
          "type": "string", "default": "1GB",
          "description": "What DuckDB may use before it works on disk."
        },
        "lock_timeout": {
          "type": "string", "default": "5s",
          "description": "How long to wait for another program to close the file."
        }
      }
    })";
  }

  Capabilities own_capabilities() const override { return {.exclusive = true, .schemas = true}; }

  std::unique_ptr<Warehouse> open(const Json& config, Intent intent) const override {
    return open_warehouse({.path = config["path"].text(),
                           .schema = config["schema"].text(),
                           .memory_limit = config["memory_limit"].optional_text().value_or("1GB"),
                           .wait = LockWait::from_config(config, std::chrono::seconds(5)),
                           .writes = intent == Intent::write});
  }
};

}  // namespace
}  // namespace culvert::duckdb

int main(int argc, char** argv) {
  culvert::duckdb::DuckdbDestination destination;
  return culvert::run_connector(destination, argc, argv);
}
