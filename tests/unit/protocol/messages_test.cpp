#include <gmock/gmock.h>

#include "protocol/catalog.hpp"
#include "protocol/config_check.hpp"
#include "protocol/envelope.hpp"
#include "protocol/line_buffer.hpp"
#include "protocol/state.hpp"
#include "tests/unit/error_of.hpp"

namespace culvert {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> lines_of(std::string_view text, std::size_t step, std::size_t limit) {
  LineBuffer buffer(limit);
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::span<char> space = buffer.space();
    const std::size_t count = text.copy(space.data(), std::min(step, space.size()));
    text.remove_prefix(count);
    buffer.filled(count);
    while (const auto line = buffer.next_line()) lines.emplace_back(*line);
  }
  lines.emplace_back(buffer.take_unfinished());
  return lines;
}

TEST(LineBuffer, GivesTheSameLinesHoweverTheBytesArrive) {
  const std::string large(3'000'000, 'x');
  for (const std::size_t step : {1'000U, 65'537U, 10'000'000U}) {
    EXPECT_THAT(lines_of("a\r\n\n" + large + "\nend", step, max_line_bytes),
                ElementsAre("a", "", large, "end"));
  }
  EXPECT_THAT(lines_of("a\r\nb", 1, 10), ElementsAre("a", "b"));
}

TEST(LineBuffer, RefusesALinePastTheLimit) {
  EXPECT_THAT(error_of([] { lines_of(std::string(100, 'x'), 7, 50); }), HasSubstr("limit"));
}

TEST(Envelope, TakesKeysInAnyOrder) {
  EnvelopeScanner scanner;
  ASSERT_EQ(scanner.scan(R"({"x":[],"record": {"data":{"type":"STATE"},"namespace":null,)"
                         R"("emitted_at":5.5,"stream":"a\u0062"},"type":"RECORD"})"),
            MessageType::record);
  EXPECT_TRUE(scanner.record().belongs_to({"ab"}));
  EXPECT_EQ(scanner.record().data.text, R"({"type":"STATE"})");
  EXPECT_EQ(scanner.record().emitted_at_millis, 5);
}

TEST(Envelope, TellsLogLinesFromBrokenData) {
  EnvelopeScanner scanner;
  EXPECT_EQ(scanner.scan("INFO starting {"), MessageType::text);
  EXPECT_EQ(scanner.scan(R"({"type":"DEBUG"})"), MessageType::unknown);
  for (const char* line : {R"({"type":"RECORD","record":{"stream":"a","data":{"id":)",
                           R"(INFO {"type":"RECORD","record":{"stream":"a","data":{}}})",
                           R"({"type":"RECORD","record":{"stream":"a","data":[]}})",
                           R"({"type":"record","record":{"stream":"a","data":{}}})"}) {
    EXPECT_THAT(error_of([&] { scanner.scan(line); }), HasSubstr("of stream 'a' is broken"));
  }
}

TEST(State, EachKindHasItsOwnFile) {
  const auto file_after = [](std::initializer_list<const char*> states) {
    SavedState saved;
    for (const char* state : states) saved.apply(Checkpoint::from_json(Json::parse(state)));
    EXPECT_EQ(SavedState::from_json(saved.to_json()).to_json(), saved.to_json());
    return saved.to_json();
  };
  const char* a =
      R"({"type":"STREAM","stream":{"stream_descriptor":{"name":"a"},"stream_state":1}})";
  const char* no_a = R"({"stream":{"stream_descriptor":{"name":"a"},"stream_state":null}})";
  EXPECT_EQ(file_after({a}), Json::array({Json::parse(a)}));
  EXPECT_EQ(file_after({a, no_a}), Json::array());
  EXPECT_EQ(file_after({R"({"data":{"n":1}})"}).dump(), R"({"n":1})");

  const Json global = file_after({a, R"({"type":"GLOBAL","global":{"shared_state":2}})"});
  EXPECT_EQ(global.items().at(0)["global"]["shared_state"], Json(2));
  EXPECT_EQ(global.items().at(0)["global"]["stream_states"].items().size(), 1U);
}

TEST(State, SaysWhatIsMissing) {
  EXPECT_THAT(error_of([] { Checkpoint::from_json(Json::parse(R"({"type":"STREAM"})")); }),
              HasSubstr("stream_descriptor"));
}

TEST(Schema, ReadsTypes) {
  const std::vector<std::pair<const char*, ValueType>> cases{
      {R"({"type":["null","integer"]})", ValueType::integer},
      {R"({"type":"number","airbyte_type":"integer"})", ValueType::integer},
      {R"({"type":["integer","number"]})", ValueType::number},
      {R"({"type":["integer","string"]})", ValueType::json},
      {R"({"type":"string","format":"date-time"})", ValueType::timestamp_tz},
      {R"({"anyOf":[{"type":"string","format":"date"},{"type":"null"}]})", ValueType::date},
      {R"({"type":"string","format":"email"})", ValueType::text},
      {R"({"$ref":"WellKnownTypes.json#/definitions/Number"})", ValueType::number},
      {"{}", ValueType::json}};
  for (const auto& [schema, type] : cases) {
    EXPECT_EQ(parse_schema(Json::parse(schema)).type, type) << schema;
  }
}

TEST(Schema, EndsARecursiveReference) {
  const Field root = parse_schema(Json::parse(R"({"properties":{"n":{"$ref":"#/$defs/n"}},
      "$defs":{"n":{"properties":{"next":{"$ref":"#/$defs/n"}}}}})"));
  EXPECT_THAT(root.paths(), ElementsAre(FieldPath{"n"}, FieldPath{"n", "next"}));
}

TEST(Catalog, KeepsKeysThatItDoesNotKnow) {
  const Json stream = Json::parse(R"({"name":"a","json_schema":{},"is_file_based":true})");
  EXPECT_EQ(Stream::from_json(stream).to_json()["is_file_based"], Json(true));
}

TEST(Config, IsCheckedWithoutShowingValues) {
  const Json spec = Json::parse(R"({"connectionSpecification":{"required":["port"],"properties":{
      "port":{"type":"integer"},"auth":{"oneOf":[{"properties":{"key":{"airbyte_secret":true}}}]}}}})");
  EXPECT_EQ(checked_config(Json::parse(R"({"port":"5"})"), spec)["port"], Json(5));
  EXPECT_THAT(error_of([&] { checked_config(Json::object(), spec); }), HasSubstr("port"));
  EXPECT_THAT(error_of([&] { checked_config(Json::parse(R"({"port":"hidden"})"), spec); }),
              testing::AllOf(HasSubstr("port"), testing::Not(HasSubstr("hidden"))));
  EXPECT_THAT(secrets_in(Json::parse(R"({"auth":{"key":"k"}})"), spec), ElementsAre("k"));
}

}  // namespace
}  // namespace culvert
