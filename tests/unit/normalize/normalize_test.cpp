#include <random>

#include <gmock/gmock.h>

#include "connectors/shared/normalize/cast.hpp"
#include "connectors/shared/normalize/column_types.hpp"
#include "connectors/shared/normalize/hash_text.hpp"
#include "connectors/shared/normalize/names.hpp"
#include "connectors/shared/normalize/plain_moment.hpp"
#include "connectors/shared/normalize/record_ids.hpp"
#include "protocol/temporal.hpp"
#include "support/digest.hpp"

namespace culvert {
namespace {

std::string hash_of(std::initializer_list<std::optional<std::string_view>> values) {
  HashTexts texts;
  for (const auto& value : values) value ? texts.add(*value) : texts.add_null();
  texts.end_text();
  RowBatch row;
  texts.deliver_to(row.add_blank());
  texts.flush();
  return std::string(std::get<std::string_view>(RowBatch::Reader(row).next()));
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

TEST(Md5Lanes, AgreeWithOpenSslOnEveryProcessor) {
  std::mt19937 random(1);
  for (const std::size_t count : {0, 1, 15, 17, 300}) {
    std::vector<std::string> texts;
    ByteBuffer padded;
    std::vector<std::size_t> ends;
    while (texts.size() < count) {
      // Every length around the ends of blocks, and a few that outlast the other lanes.
      std::string& text = texts.emplace_back(random() % 20 == 0 ? 5000 : texts.size(), '\0');
      for (char& c : text) c = static_cast<char>(random());
      const std::size_t start = padded.size();
      padded.append(text);
      append_md5_padding(padded, start);
      ends.push_back(padded.size());
    }
    for (const Vectors vectors : {Vectors::portable, best_vectors()}) {
      std::vector<HexDigest> digests(count);
      md5_hex_of_each(padded.view(), ends, digests, vectors);
      for (std::size_t i = 0; i < count; ++i) {
        ASSERT_EQ(std::string(digests[i].begin(), digests[i].end()), md5_hex(texts[i])) << i;
      }
    }
  }
}

TEST(CanonicalJson, SortsKeysByTheirValuesAndKeepsTheLastOfEqualOnes) {
  std::string text;
  CanonicalJson().append(
      text, scan_json(R"({"b": [{}, {"z": 1.50, "y": []}], "\u0061": 1, "a b": "\/", "a": 1e2})"));
  EXPECT_EQ(text, R"({"a":100,"a b":"/","b":[{},{"y":[],"z":1.5}]})");
}

TEST(CanonicalJson, StaysTooLongOnceItHasPassedItsLimit) {
  std::string text;
  CanonicalJson().append(text, scan_json(R"({"a": 1e50, "b": 1e2, "a": 1})"), 40);
  EXPECT_GT(text.size(), 40);
}

TEST(PlainMoment, ReadsOnlyWhatTheFullParserSpellsAlike) {
  std::mt19937 random(2);
  int accepted = 0;
  for (int i = 0; i < 60'000; ++i) {
    const ValueType kind =
        std::array{ValueType::date, ValueType::timestamp, ValueType::timestamp_tz}[i % 3];
    Temporal time{static_cast<std::int64_t>(random() % 76'000) - 26'000};
    if (kind != ValueType::date) time.nanos = random() % 86'400 * nanos_per_second;
    if (time.nanos && i % 2 == 0) *time.nanos += static_cast<std::int64_t>(random() % 999) * 1000;
    if (kind == ValueType::timestamp_tz) time.offset_seconds = 0;
    std::string text = to_string(time);
    if (i % 4 != 0) text[random() % text.size()] = "01239-:T .+Z"[random() % 12];

    Moment moment;
    if (!read_plain_moment(text, kind, moment)) continue;
    ++accepted;
    const std::optional<Temporal> parsed = parse_temporal(text);
    ASSERT_TRUE(parsed) << text;
    ASSERT_EQ(to_string(*parsed), text);
    ASSERT_EQ(to_text(moment, kind), text);
  }
  EXPECT_GT(accepted, 15'000);
}

TEST(Caster, HashesBeforeItFits) {
  const ValueLimits coarse{.exact_numbers = false, .nan = false};
  const ValueLimits exact{.times_as_text = true};
  const std::vector<std::pair<ValueType, const char*>> values{
      {ValueType::number, "0.12345678901234567890"},
      {ValueType::number, "1e400"},
      {ValueType::number, "NaN"},
      {ValueType::time, R"("01:00:00.000000001")"}};
  for (const auto& [type, json] : values) {
    Caster lossy(coarse);
    Caster lossless(exact);
    const Cast fitted = lossy.cast(scan_json(json), {.type = {type}});
    const Cast whole = lossless.cast(scan_json(json), {.type = {type}});
    EXPECT_TRUE(fitted.change && !whole.change) << json;
    EXPECT_EQ(fitted.hashed, whole.hashed);
  }
}

/// What is stored for a JSON value, with "!" if it was changed.
std::string cast_to(const LogicalType& type, const char* json) {
  Caster caster({});
  const Cast cast = caster.cast(scan_json(json), {.type = type});
  return (is_null(cast.stored) ? "NULL" : to_text(cast.stored, type.kind)) +
         (cast.change ? "!" : "");
}

TEST(Caster, NotesWhatALogicalTypeHasNoRoomFor) {
  const LogicalType price = LogicalType::decimal(4, 2);
  EXPECT_EQ(cast_to(price, "-99.990"), "-99.99");
  EXPECT_EQ(cast_to(price, "1.239"), "1.23!");
  EXPECT_EQ(cast_to(price, "1e2"), "NULL!");
  EXPECT_EQ(cast_to(LogicalType::decimal(2, 2), "0.25"), "0.25");
  EXPECT_EQ(cast_to(LogicalType::decimal(2, 0), "12.5"), "12!");
  EXPECT_EQ(cast_to({.kind = ValueType::integer, .bits = 16}, "-32768"), "-32768");
  EXPECT_EQ(cast_to({.kind = ValueType::integer, .bits = 16}, "32768"), "NULL!");
  EXPECT_EQ(cast_to({.length = 2}, R"("éé")"), "éé");
  EXPECT_EQ(cast_to({.length = 2}, R"("abc")"), "NULL!");
  EXPECT_EQ(cast_to({.form = LogicalType::Form::bytes}, R"("QQ")"), "NULL!");
  EXPECT_EQ(cast_to({.form = LogicalType::Form::uuid}, R"("123")"), "NULL!");
  EXPECT_EQ(cast_to({ValueType::number, LogicalType::Form::floating}, "9007199254740993"),
            "9007199254740992!");
}

TEST(RowBatch, GivesBackEachKindOfCell) {
  const std::vector<Cell> cells{{},  true,         std::int64_t{-5},
                                0.5, Moment{3, 4}, std::string_view("a\0b", 3)};
  RowBatch batch;
  for (const Cell& cell : cells) batch.add(cell);
  RowBatch::Reader reader(batch);
  for (const Cell& cell : cells) EXPECT_EQ(reader.next(), cell);
}

/// In a database with decimals of up to 38 digits.
LogicalType widened(const LogicalType& stored, const LogicalType& declared) {
  Column column{.type = stored};
  widen_type(column, {.type = declared.kind, .logical = declared.to_json()},
             {.max_digits = 38, .default_scale = 18});
  return column.type;
}

TEST(ColumnTypes, NeverTakeDigitsFromStoredValues) {
  const auto decimal = LogicalType::decimal;
  const LogicalType floating{ValueType::number, LogicalType::Form::floating};
  EXPECT_EQ(widened(decimal(10, 2), decimal(6, 4)), decimal(12, 4));
  EXPECT_EQ(widened(decimal(10, 2), {ValueType::number}), decimal(38, 18));
  EXPECT_EQ(widened(decimal(38, 0), decimal(10, 2)), decimal(38, 0));
  EXPECT_EQ(widened(decimal(38, 30), decimal(20, 0)), decimal(38, 30));
  EXPECT_EQ(widened({ValueType::integer}, decimal(3, 2)), decimal(21, 2));
  EXPECT_EQ(widened({ValueType::integer}, floating), decimal(38, 18));
  EXPECT_EQ(widened(floating, decimal(3, 2)), floating);
}

TEST(ColumnTypes, KeepWhatStoredHashesDependOn) {
  const LogicalType document{ValueType::json, LogicalType::Form::document};
  EXPECT_EQ(widened({ValueType::json}, document), LogicalType{ValueType::json});
  EXPECT_EQ(widened(document, {ValueType::json}), document);
}

TEST(Names, KeepLettersOfAnyScript) {
  EXPECT_EQ(table_name_for("Übersicht 2024/顧客€", {}), "übersicht_2024_顧客_");
  EXPECT_EQ(column_name_for("UserId", {}), "userid");
  EXPECT_EQ(column_name_for("User Id", {}), "User Id");
}

TEST(Names, StayWithinTheLimitAndApart) {
  NamePool pool({.max_name_bytes = 12});
  EXPECT_EQ(pool.take("a b", "1"), "a b");
  EXPECT_EQ(pool.take("A B", "2"), "A B_c81e72");
  EXPECT_THAT(pool.take("A B", "2"), testing::MatchesRegex("A B_[0-9a-f]{6}"));
  EXPECT_EQ(pool.take("ééééééé", "2"), "éé_c81e72");
}

TEST(RecordIds, AreRisingVersion7Uuids) {
  RecordIds ids("");
  std::string previous;
  for (int piece = 0; piece < 100; ++piece) {
    RecordIds taken = ids.take(700);
    for (int i = 0; i < 700 - piece % 2; ++i) {
      const std::string id(taken.next());
      ASSERT_LT(std::exchange(previous, id), id);
    }
    ASSERT_LE(previous, ids.last());
  }
  EXPECT_THAT(previous, testing::MatchesRegex(
                            "[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-8[0-9a-f]{3}-[0-9a-f]{12}"));
}

}  // namespace
}  // namespace culvert
