#include "connectors/mysql/source/binlog/gtids.hpp"

#include <gtest/gtest.h>

namespace culvert::mysql_source::binlog {
namespace {

std::string of_server(std::string_view ranges) {
  return "3e11fa47-71ca-11e1-9e33-c80aa9429562" + std::string(ranges);
}

TEST(GtidSet, JoinsRangesAsTheirGapsFill) {
  GtidSet set = GtidSet::parse(of_server(":1-3:7")).value();
  for (const std::uint64_t number : {2, 5, 4}) set.add({of_server(""), number});
  EXPECT_EQ(set.text(), of_server(":1-5:7-7"));
  set.add({of_server(""), 6});
  EXPECT_EQ(set.text(), of_server(":1-7"));
}

TEST(GtidSet, KeepsTheLastOfEachDomainOfMariadb) {
  GtidSet set = GtidSet::parse("0-1-9,\n5-2-18446744073709551615").value();
  set.add({"0", 4, 3});
  EXPECT_EQ(set.text(), "0-3-4,5-2-18446744073709551615");
}

TEST(GtidSet, DoesNotGuessAtTags) {
  EXPECT_FALSE(GtidSet::parse(of_server(":1-3:nightly:1-2")));
  EXPECT_FALSE(GtidSet::parse("0-1"));
}

}  // namespace
}  // namespace culvert::mysql_source::binlog
