#include "orchestrator/connection/bundled.hpp"

#include "protocol/text.hpp"

namespace culvert::orchestrator {

std::string BundledConnector::short_forms() const {
  std::vector<std::string> forms;
  if (!extensions.empty()) forms = {"FILE" + extensions[0], name + ":PATH"};
  if (!schemes.empty()) forms.push_back(schemes[0] + "://...");
  return join(forms, ", ");
}

const std::vector<BundledConnector>& bundled_databases() {
  constexpr const char* by_building =
      "It is optional: `./dev build` in Culvert's source fetches its library and builds it";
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
       .how_to_get = by_building},
      {.name = "lake",
       .description = "Parquet files and object storage",
       .schemes = {"s3", "gs", "az"},
       .extensions = {".parquet"},
       .how_to_get = by_building,
       .url_setting = "path"}};
  return table;
}

}  // namespace culvert::orchestrator
