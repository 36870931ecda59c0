#include <gmock/gmock.h>

#include "connectors/normalize/cast.hpp"
#include "connectors/normalize/hash_text.hpp"
#include "connectors/normalize/names.hpp"
#include "connectors/normalize/record_ids.hpp"
#include "support/digest.hpp"

namespace culvert {
namespace {

std::string hash_of(std::initializer_list<Cell> values) {
  HashText text;
  for (const Cell& value : values) value ? text.add(*value) : text.add_null();
  return std::string(text.finish());
}

TEST(HashText, KeepsDifferentRowsApart) {
  EXPECT_EQ(hash_of({"1", "Ann"}), md5_hex("1-Ann"));
  EXPECT_NE(hash_of({"a-b", "c"}), hash_of({"a", "b-c"}));
  EXPECT_NE(hash_of({"\\N", "c"}), hash_of({std::nullopt, "c"}));
  EXPECT_NE(hash_of({"a", ""}), hash_of({"a"}));
  EXPECT_EQ(hash_of({"a", std::nullopt}), hash_of({"a"}));
}

TEST(HashText, EscapesLongValuesAsShortOnes) {
  std::string value;
  std::string escaped;
  for (int i = 0; i < 3000; ++i) {
    value += "-x\\";
    escaped += R"(\-x\\)";
  }
  EXPECT_EQ(hash_of({value}), md5_hex(escaped));
}

TEST(Caster, HashesBeforeItFits) {
  const DatabaseTraits coarse{.exact_numbers = false, .nanoseconds = false};
  const DatabaseTraits exact;
  const std::vector<std::pair<ValueType, const char*>> values{
      {ValueType::number, "0.12345678901234567890"},
      {ValueType::number, "1e400"},
      {ValueType::number, "NaN"},
      {ValueType::time, R"("01:00:00.000000001")"}};
  for (const auto& [type, json] : values) {
    Caster lossy(coarse);
    Caster lossless(exact);
    const Cast fitted = lossy.cast(scan_json(json), {.type = type});
    const Cast whole = lossless.cast(scan_json(json), {.type = type});
    EXPECT_TRUE(fitted.change && !whole.change) << json;
    EXPECT_EQ(fitted.hashed, whole.hashed);
  }
}

TEST(Names, KeepLettersOfAnyScript) {
  EXPECT_EQ(table_name_for("Übersicht 2024/顧客€"), "übersicht_2024_顧客_");
  EXPECT_EQ(column_name_for("UserId"), "userid");
  EXPECT_EQ(column_name_for("User Id"), "User Id");
}

TEST(Names, StayWithinTheLimitAndApart) {
  NamePool pool(12);
  EXPECT_EQ(pool.take("a b", "1"), "a b");
  EXPECT_EQ(pool.take("A B", "2"), "A B_c81e72");
  EXPECT_THAT(pool.take("A B", "2"), testing::MatchesRegex("A B_[0-9a-f]{6}"));
  EXPECT_EQ(pool.take("ééééééé", "2"), "éé_c81e72");
}

TEST(RecordIds, AreRisingVersion7Uuids) {
  RecordIds ids("");
  std::string previous;
  for (int i = 0; i < 70'000; ++i) {
    const std::string id(ids.next());
    ASSERT_LT(std::exchange(previous, id), id);
  }
  EXPECT_THAT(previous, testing::MatchesRegex(
                            "[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-8[0-9a-f]{3}-[0-9a-f]{12}"));
}

}  // namespace
}  // namespace culvert
