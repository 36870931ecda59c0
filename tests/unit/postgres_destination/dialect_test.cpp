#include "connectors/postgres/destination/postgres_dialect.hpp"
#include "tests/unit/golden_sql.hpp"

namespace culvert::postgres {
namespace {

TEST(PostgresDialect, WritesTheGoldenSql) {
  expect_golden_sql(PostgresDialect(15'00'00, 2), "postgres");
}

}  // namespace
}  // namespace culvert::postgres
