#include "orchestrator/connection/bundled.hpp"

#include <fmt/format.h>

namespace culvert::orchestrator {

std::string BundledConnector::short_forms() const {
  if (!schemes.empty()) return schemes[0] + "://...";
  return fmt::format("FILE{}, {}:PATH", extensions.at(0), name);
}

const std::vector<BundledConnector>& bundled_databases() {
  static const std::vector<BundledConnector> table{
      {.name = "postgres",
       .description = "a PostgreSQL database",
       .schemes = {"postgresql", "postgres"}},
      {.name = "mysql",
       .description = "a MySQL or MariaDB database",
       .schemes = {"mysql", "mariadb"}},
      {.name = "sqlite",
       .description = "a SQLite database",
       .extensions = {".db", ".sqlite", ".sqlite3"}},
      {.name = "duckdb",
       .description = "a DuckDB database",
       .extensions = {".duckdb"},
       .is_source = false,
       .how_to_get =
           "It is optional: `./dev build` in Culvert's source fetches its library and builds it"}};
  return table;
}

}  // namespace culvert::orchestrator
