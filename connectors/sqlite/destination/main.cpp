#include "connectors/shared/load/database_destination.hpp"
#include "connectors/sqlite/destination/sqlite_warehouse.hpp"

namespace culvert::sqlite {
namespace {

class SqliteDestination final : public DatabaseDestination {
  std::string_view config_schema() const override {
    return R"({
      "title": "SQLite destination",
      "required": ["path"],
      "properties": {
        "path": {"type": "string", "description": "The database file. It is created if missing."},
        "lock_timeout": {
          "type": "string", "default": "10m",
          "description": "How long to wait for another program's lock."
        }
      }
    })";
  }

  std::unique_ptr<Warehouse> open(const Json& config, Intent intent) const override {
    // Long enough for another run to finalize a large load into the same file.
    const LockWait wait = LockWait::from_config(config, std::chrono::minutes(10));
    return open_warehouse(config["path"].text(), intent == Intent::write, wait);
  }
};

}  // namespace
}  // namespace culvert::sqlite

int main(int argc, char** argv) {
  culvert::sqlite::SqliteDestination destination;
  return culvert::run_connector(destination, argc, argv);
}
