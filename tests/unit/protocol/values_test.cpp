#include <random>

#include <gmock/gmock.h>

#include "protocol/decimal.hpp"
#include "protocol/json.hpp"
#include "protocol/json_scanner.hpp"
#include "protocol/json_string.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"
#include "tests/unit/error_of.hpp"

namespace culvert {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;
using testing::HasSubstr;

TEST(Json, KeepsDigitsOrderAndUnknownKeys) {
  const std::string text = R"({"z":9007199254740993,"a":[1.50,1e-7,"1"],"x":{"y":null}})";
  EXPECT_EQ(Json::parse(text).dump(), text);
}

TEST(Json, EqualityIsOfMeaning) {
  EXPECT_EQ(Json::parse(R"({"a":1.0,"b":2})"), Json::parse(R"({"b":2e0,"a":1})"));
  EXPECT_NE(Json::parse("9007199254740993"), Json::parse("9007199254740992"));
  EXPECT_NE(Json::parse("1"), Json::parse(R"("1")"));
}

TEST(Json, RefusesDepthBeyondTheLimit) {
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  EXPECT_THAT(error_of([&] { Json::parse(deep); }), HasSubstr("512"));
  EXPECT_THAT(error_of([&] { scan_json(deep); }), HasSubstr("512"));
}

TEST(JsonScanner, RefusesWhatIsNotJsonWithoutQuotingIt) {
  for (const char* text : {R"({"secret":})", R"({"secret" 1})", "[1,]", "[1}", "01", "1.",
                           R"("\x")", R"("open)", "tru", "1 2", "", "\"a\nb\""}) {
    const std::string error = error_of([&] { scan_json(text); });
    EXPECT_THAT(error, testing::StartsWith("protocol: ")) << text;
    EXPECT_THAT(error, testing::Not(HasSubstr("secret")));
  }
}

TEST(JsonScanner, RepairsJustWhatADatabaseCannotHold) {
  for (const auto& [text, repaired] : Cases{{R"(["a\u0000"])", "[\"a\xEF\xBF\xBD\"]"},
                                            {R"({"\udc00":1})", "{\"\xEF\xBF\xBD\":1}"},
                                            {"\"\xFF\"", "\"\xEF\xBF\xBD\""},
                                            {"[NaN, 1e999999]", R"(["NaN","1e999999"])"}}) {
    std::string out;
    ASSERT_TRUE(scan_json(text).irregular) << text;
    append_repaired_json(out, scan_json(text));
    EXPECT_EQ(out, repaired);
  }
  EXPECT_FALSE(scan_json(R"(["\\u0000", "\ud83d\ude00", "é", 1e400])").irregular);
}

TEST(Decimal, HasOnePlainSpelling) {
  for (const auto& [text, plain] : Cases{{"4E+2", "400"},
                                         {"12.0", "12"},
                                         {"-0.0", "0"},
                                         {"0e5", "0"},
                                         {"-1.50e-3", "-0.0015"},
                                         {"0.012e2", "1.2"},
                                         {"100", "100"},
                                         {"+1", ""},
                                         {"007", ""},
                                         {".5", ""},
                                         {"1e999999999999999999999", ""}}) {
    std::string out;
    EXPECT_EQ(append_plain_decimal(out, text), !plain.empty()) << text;
    EXPECT_EQ(out, plain);
  }
}

TEST(Decimal, OrdersByValue) {
  const std::vector<std::string> rising{"-10", "-9.5", "-0.1", "0", "0.05", "0.5", "9", "10.01"};
  for (std::size_t i = 0; i < rising.size(); ++i) {
    for (std::size_t j = 0; j < rising.size(); ++j) {
      EXPECT_TRUE(compare_plain_decimals(rising[i], rising[j]) == (i <=> j)) << i << " " << j;
    }
  }
}

TEST(Temporal, ReadsTheSpellingsThatSourcesUse) {
  for (const auto& [text, canonical] :
       Cases{{"2020-08-29T00:00:00.000000-0000", "2020-08-29T00:00:00+00:00"},
             {"2020-08-29 01:02:03.10+05", "2020-08-29T01:02:03.1+05:00"},
             {"0044-03-15T12:00Z BC", "0044-03-15T12:00:00+00:00 BC"},
             {"12345-01-01", "12345-01-01"},
             {"23:59:59.999999999", "23:59:59.999999999"},
             {"2023-02-29", ""},
             {"2016-12-31T23:59:60Z", ""},
             {"01/02/2024", ""},
             {"2024-01-01T", ""}}) {
    const std::optional<Temporal> value = parse_temporal(text);
    EXPECT_EQ(value ? to_string(*value) : "", canonical) << text;
  }
}

TEST(Temporal, TextOrderIsTimeOrder) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const auto earlier = static_cast<std::int64_t>(random() % 200'000'000'000'000);
    const std::int64_t later = earlier + 1 + static_cast<std::int64_t>(random() % 2000);
    const std::string text = to_string(from_epoch_millis(earlier));
    ASSERT_LT(text, to_string(from_epoch_millis(later)));
    ASSERT_EQ(to_string(*parse_temporal(text)), text);
  }
}

TEST(Text, SuggestsOnlyWhatIsNear) {
  EXPECT_EQ(did_you_mean("--yse", {"--yes", "--json"}), " Did you mean '--yes'?");
  EXPECT_EQ(did_you_mean("--name", {"--yes", "--json"}), " Choose from: --json, --yes");
}

TEST(Text, IsCutBetweenCharacters) {
  EXPECT_EQ(utf8_prefix("aé", 2), "a");
  EXPECT_EQ(utf8_prefix("aé", 3), "aé");
}

}  // namespace
}  // namespace culvert
