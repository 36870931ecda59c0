#include "connectors/shared/load/warehouse.hpp"

#include <chrono>
#include <thread>

#include "support/lock_wait.hpp"

namespace culvert {

Error locked_error(const TableName& target, std::string_view holder) {
  return {ErrorKind::locked, "table '{}' is held by {}. Wait for that run to end", target.label(),
          holder};
}

bool keep_trying(const std::function<bool()>& attempt) {
  constexpr int attempts = 10;
  for (int i = 1; i < attempts; ++i) {
    if (attempt()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return attempt();
}

bool has_values(Warehouse& warehouse, const TableName& table, const std::string& column) {
  const Dialect& dialect = warehouse.dialect();
  const std::string sql = fmt::format("SELECT 1 FROM {} WHERE {} IS NOT NULL LIMIT 1",
                                      dialect.table(table), dialect.quote(column));
  return warehouse.describe(table).has(column) && !warehouse.query(sql, {}).empty();
}

std::string home_schema(const Warehouse& warehouse) {
  const std::string schema = warehouse.configured_schema();
  return schema.empty() ? warehouse.dialect().traits().default_schema : schema;
}

void try_to(std::string_view deed, const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    print_notice(fmt::format("could not {}: {}", deed, error.what()));
  }
}

}  // namespace culvert
