#include "connectors/mysql/source/binlog/statement.hpp"

#include <gmock/gmock.h>

namespace culvert::mysql_source::binlog {
namespace {

using testing::Contains;
using testing::ElementsAre;

Statement parse(std::string text) { return Statement::parse({"shop", std::move(text)}); }

TEST(Statement, ReadsCommentsThatTheServerRunsAndNoOthers) {
  EXPECT_THAT(parse("/* DROP TABLE a */ /*!40000 DROP TABLE `b``c`, other.d */ # e").replaced,
              ElementsAre(StreamId{"b`c", "shop"}, StreamId{"d", "other"}));
}

TEST(Statement, TakesNoWordOfAStringForAKeyword) {
  const Statement statement = parse("ALTER TABLE t ADD c enum('first', 'not null') COMMENT 'as'");
  ASSERT_EQ(statement.columns.size(), 1);
  EXPECT_FALSE(statement.columns[0].fills_rows || statement.columns[0].after);
}

TEST(Statement, CountsWhatItDoesNotKnowAsAChange) {
  EXPECT_EQ(parse("ALTER TABLE t SHUFFLE ROWS").obscure_clause, "SHUFFLE ROWS");
  const Statement merge = parse("MERGE INTO other.t USING u");
  EXPECT_EQ(merge.kind, Statement::Kind::write);
  EXPECT_THAT(merge.tables, Contains(StreamId{"t", "other"}));
}

TEST(Statement, TakesTheQueryOfANewTableForAWrite) {
  EXPECT_THAT(parse("CREATE TABLE o AS (SELECT f())").words, Contains("f"));
  EXPECT_EQ(parse("CREATE VIEW v AS SELECT f()").kind, Statement::Kind::other);
}

TEST(Statement, SeesBothTablesOfAnExchange) {
  const Statement statement = parse("ALTER TABLE t EXCHANGE PARTITION p WITH TABLE u");
  EXPECT_FALSE(statement.obscure_clause.empty());
  EXPECT_THAT(statement.replaced, ElementsAre(StreamId{"u", "shop"}));
}

}  // namespace
}  // namespace culvert::mysql_source::binlog
