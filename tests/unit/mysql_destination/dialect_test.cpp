#include "connectors/mysql/connection.hpp"
#include "connectors/mysql/destination/mysql_dialect.hpp"
#include "tests/unit/golden_sql.hpp"

namespace culvert::mysql {
namespace {

TEST(MysqlDialect, WritesTheGoldenSql) {
  expect_golden_sql(MysqlDialect("MariaDB", "utf8mb4_nopad_bin", "shop"), "mysql");
}

TEST(WithParameters, FillsOnlyWhatIsOutsideQuotes) {
  EXPECT_EQ(with_parameters("SELECT `a'``$1`, '$2`', $2, $1, $2", {std::nullopt, "$1'\\"}),
            R"(SELECT `a'``$1`, '$2`', '$1\'\\', NULL, '$1\'\\')");
}

}  // namespace
}  // namespace culvert::mysql
