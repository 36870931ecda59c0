#include "connectors/sqlite/destination/sqlite_dialect.hpp"
#include "tests/unit/golden_sql.hpp"

namespace culvert::sqlite {
namespace {

TEST(SqliteDialect, WritesTheGoldenSql) { expect_golden_sql(SqliteDialect(), "sqlite"); }

}  // namespace
}  // namespace culvert::sqlite
