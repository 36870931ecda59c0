#include "connectors/duckdb/destination/duckdb_dialect.hpp"
#include "tests/unit/golden_sql.hpp"

namespace culvert::duckdb {
namespace {

TEST(DuckdbDialect, WritesTheGoldenSql) { expect_golden_sql(DuckdbDialect(), "duckdb"); }

}  // namespace
}  // namespace culvert::duckdb
