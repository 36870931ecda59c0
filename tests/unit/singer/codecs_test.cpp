#include <gmock/gmock.h>

#include "protocol/messages.hpp"
#include "protocol/singer/schemas.hpp"
#include "protocol/singer/tap_decoder.hpp"
#include "protocol/singer/target_codec.hpp"
#include "protocol/text.hpp"
#include "tests/unit/error_of.hpp"

namespace culvert::singer {
namespace {

using testing::HasSubstr;
using testing::Not;

TapCatalog shop() {
  return TapCatalog(Json::parse(R"({"streams": [
    {"tap_stream_id": "db-public-users", "stream": "users", "table_name": "users",
     "schema": {"type": "object", "properties": {
       "id": {"type": "integer"}, "seen": {"type": "string", "format": "date-time"},
       "price": {"type": "string", "format": "singer.decimal"}, "shape": {}}},
     "metadata": [
       {"breadcrumb": [], "metadata": {"schema-name": "public", "table-key-properties": ["id"],
                                       "valid-replication-keys": ["seen"]}},
       {"breadcrumb": ["properties", "shape"], "metadata": {"inclusion": "unsupported"}}]},
    {"tap_stream_id": "log", "stream": "log", "replication_method": "LOG_BASED",
     "schema": {"properties": {"id": {"type": "integer"}, "_sdc_deleted_at": {"type": "string"}}}},
    {"stream": "rates", "schema": {}, "metadata": [
       {"breadcrumb": [], "metadata": {"forced-replication-method": "FULL_TABLE"}}]}]})"));
}

/// The first streams of shop(), read in these modes.
ConfiguredCatalog chosen(const std::vector<SyncMode>& modes) {
  ConfiguredCatalog catalog;
  for (const SyncMode mode : modes) {
    const Stream stream = shop().catalog().streams.at(catalog.streams.size());
    catalog.streams.push_back({.stream = stream,
                               .sync_mode = mode,
                               .destination_sync_mode = mode == SyncMode::incremental
                                                            ? DestinationSyncMode::append_dedup
                                                            : DestinationSyncMode::overwrite,
                               .cursor = stream.default_cursor,
                               .primary_key = stream.primary_key});
  }
  return catalog;
}

std::vector<Json> parse_lines(std::string_view text) {
  std::vector<Json> messages;
  for (const std::string& line : split(text, '\n')) {
    if (!line.empty()) messages.push_back(Json::parse(line));
  }
  return messages;
}

TEST(TapCatalog, DescribesStreamsInAirbyteTerms) {
  const std::vector<Stream> streams = shop().catalog().streams;
  EXPECT_EQ(streams[0].id.label(), "public.users");
  EXPECT_EQ(streams[0].primary_key, std::vector<FieldPath>{{"id"}});
  EXPECT_EQ(streams[0].default_cursor, FieldPath{"seen"});
  const Field fields = parse_schema(streams[0].json_schema);
  EXPECT_EQ(fields.child("price")->type, ValueType::number);
  EXPECT_EQ(fields.child("shape"), nullptr);
  EXPECT_TRUE(streams[1].source_defined_cursor);
  EXPECT_TRUE(streams[1].json_schema["properties"].contains("_ab_cdc_deleted_at"));
  EXPECT_FALSE(streams[2].supports_incremental);
}

TEST(TapCatalog, NamesakesGoByTheirIdsAndAreNeverMixed) {
  TapCatalog catalog(Json::parse(R"({"streams": [
    {"tap_stream_id": "a-t", "stream": "t"}, {"tap_stream_id": "b-t", "stream": "t"}]})"));
  EXPECT_EQ(catalog.catalog().streams[0].id.name, "a-t");
  EXPECT_EQ(catalog.find("b-t")->name, "b-t");

  ConfiguredCatalog selected{{{.stream = catalog.catalog().streams[1]}}};
  catalog.prefer(selected);
  EXPECT_EQ(catalog.find("t")->name, "b-t");

  selected.streams.push_back({.stream = catalog.catalog().streams[0]});
  catalog.prefer(selected);
  EXPECT_THAT(error_of([&] { catalog.find("t"); }), HasSubstr("calls both 'a-t' and 'b-t'"));
}

TEST(TapCatalog, SelectsEveryStreamAndFieldExplicitly) {
  ConfiguredCatalog catalog = chosen({SyncMode::incremental, SyncMode::incremental});
  catalog.streams[0].stream.json_schema.at("properties").erase("price");
  const std::vector<Json> streams = shop().selection(catalog)["streams"].items();

  std::map<std::string, Json> users;
  for (const Json& item : streams[0]["metadata"].items()) {
    users[join(item["breadcrumb"].texts(), "/")] = item["metadata"];
  }
  EXPECT_EQ(users[""]["selected"], true);
  EXPECT_EQ(users[""]["replication-method"], "INCREMENTAL");
  EXPECT_EQ(users[""]["replication-key"], "seen");
  EXPECT_EQ(users["properties/id"]["selected"], true);
  EXPECT_EQ(users["properties/price"]["selected"], false);
  EXPECT_EQ(streams[1]["replication_method"], "LOG_BASED");
  EXPECT_EQ(streams[2]["schema"]["selected"], false);
  EXPECT_EQ(streams[2]["metadata"].items()[0]["metadata"]["selected"], false);
}

TEST(Bookmarks, FullReadsStartWithoutOne) {
  const auto start = [](std::string_view saved, const std::vector<SyncMode>& modes) {
    return Bookmarks(shop(), chosen(modes), Json::parse(saved)).start();
  };
  const std::vector mixed{SyncMode::full_refresh, SyncMode::incremental};
  constexpr std::string_view flat =
      R"({"currently_syncing": "log", "bookmarks": {"db-public-users": {"pk": 7}, "log": {"lsn": 9}}})";
  EXPECT_EQ(start(flat, mixed), Json::parse(R"({"bookmarks": {"log": {"lsn": 9}}})"));
  EXPECT_TRUE(start(flat, {SyncMode::full_refresh}).is_null());
  EXPECT_EQ(
      start(R"({"bookmarks": {"org": {"db-public-users": 7, "log": {"db-public-users": 9}}}})",
            mixed),
      Json::parse(R"({"bookmarks": {"org": {"log": {"db-public-users": 9}}}})"));
}

TEST(Schemas, GrowOnlyForNewFieldsAndWiderTypes) {
  Json known = Json::parse(R"({"properties": {"n": {"type": "number"}, "s": {"type": "string"},
    "list": {"type": "array", "items": {"type": "object", "properties": {"a": {}}}}}})");
  const auto extend = [&](std::string_view properties) {
    return extend_schema(known, Json::object({{"properties", Json::parse(properties)}}));
  };
  EXPECT_FALSE(extend(R"({"n": {"type": "integer"}, "s": {"type": ["null"]}})"));
  for (const char* change :
       {R"({"n": {"type": "string"}})", R"({"s": {"type": "object"}})", R"({"new": {}})",
        R"({"list": {"type": "array", "items": {"type": "object", "properties": {"b": {}}}}})"}) {
    EXPECT_TRUE(extend(change)) << change;
    EXPECT_FALSE(extend(change)) << change;
  }
  EXPECT_EQ(parse_schema(known).child("n")->type, ValueType::text);
  EXPECT_NE(parse_schema(known).find({"list", "b"}), nullptr);
}

TEST(Schemas, ForTargetsAllowNullAndHaveNoConstraints) {
  const Json schema = to_target_schema(Json::parse(R"({"required": ["n"], "properties": {
    "n": {"type": "number", "airbyte_type": "integer", "minimum": 1},
    "o": {"type": "object", "additionalProperties": false, "properties": {"s": {"type": "string"}}}}})"));
  EXPECT_THAT(schema.dump(), Not(testing::ContainsRegex("required|minimum|additional|airbyte")));
  EXPECT_THAT(schema["properties"]["n"]["type"].texts(),
              testing::UnorderedElementsAre("integer", "null"));
  EXPECT_THAT(schema["properties"]["o"]["properties"]["s"]["type"].texts(),
              testing::UnorderedElementsAre("string", "null"));
}

class TapDecoderTest : public testing::Test {
 protected:
  std::string decode(std::string_view line) {
    std::string out;
    batch_ = decoder_.decode(line, out);
    return out;
  }
  std::string failure(std::string_view line) {
    return error_of([&] { decode(line); });
  }

  TapCatalog catalog_ = shop();
  TapDecoder decoder_{catalog_, chosen({SyncMode::incremental, SyncMode::incremental}),
                      Json::parse(R"({"bookmarks": {"db-public-users": {"version": 5}}})")};
  std::optional<Batch> batch_;
};

TEST_F(TapDecoderTest, KeepsARecordsBytes) {
  const std::string data = R"({"id": 123456789012345678901234567890, "price": NaN})";
  const std::string out =
      decode(R"({"record": )" + data + R"(, "stream": "users", "type": "record"})");
  EnvelopeScanner scanner;
  ASSERT_EQ(scanner.scan(out), MessageType::record);
  EXPECT_EQ(scanner.record().stream_id().label(), "public.users");
  EXPECT_EQ(scanner.record().data.text, data);
}

TEST_F(TapDecoderTest, TranslatesStateAndDeletes) {
  EXPECT_EQ(decode(R"({"type": "STATE", "value": null})"), "");
  EXPECT_EQ(Json::parse(decode(R"({"type": "STATE", "value": {"a": 1}})"))["state"],
            Json::parse(R"({"type": "LEGACY", "data": {"a": 1}})"));
  EXPECT_THAT(decode(R"({"type":"RECORD","stream":"log","record":{"_sdc_deleted_at":"x"}})"),
              HasSubstr(R"({"_sdc_deleted_at":"x","_ab_cdc_deleted_at":"x"})"));
}

TEST_F(TapDecoderTest, DropsStreamsThatWereNotChosenAndPassesLogsOn) {
  EXPECT_EQ(decode(R"({"type": "RECORD", "stream": "rates", "record": {}})"), "");
  EXPECT_EQ(decode("INFO starting"), "INFO starting\n");
}

TEST_F(TapDecoderTest, RefusesBrokenMessages) {
  EXPECT_THAT(failure(R"({"type": "RECORD", "stream": "users", "record": {"id)"),
              HasSubstr("a message of stream 'users' is broken"));
  EXPECT_THAT(failure(R"(INFO {"type": "state", "value": {}})"), HasSubstr("is broken"));
  EXPECT_THAT(failure(R"({"stream": "users", "record": {}})"), HasSubstr(R"(needs "type")"));
  EXPECT_THAT(failure(R"({"type": "STATE"})"), HasSubstr(R"(needs a "value")"));
  EXPECT_THAT(failure(R"({"type": "RECORD", "stream": "x", "record": {}})"),
              HasSubstr("neither the tap's catalog nor a SCHEMA"));
}

TEST_F(TapDecoderTest, ReportsSchemasThatOutgrowTheCatalog) {
  decode(R"({"type":"SCHEMA","stream":"users","schema":{"properties":{"id":{"type":"integer"}}}})");
  EXPECT_TRUE(decoder_.new_schemas().empty());
  decode(
      R"({"type":"SCHEMA","stream":"users","schema":{"properties":{"age":{"type":"integer"}}}})");
  decode(R"({"type":"SCHEMA","stream":"extra","schema":{},"key_properties":["id"]})");
  EXPECT_EQ(decoder_.new_schemas().size(), 2);
  EXPECT_TRUE(catalog_.catalog().streams[0].json_schema["properties"].contains("age"));
  EXPECT_EQ(catalog_.catalog().streams.back().id.name, "extra");
}

TEST_F(TapDecoderTest, WarnsOfANewVersionAndDropsRecordsOfOldOnes) {
  EXPECT_EQ(decode(R"({"type": "ACTIVATE_VERSION", "stream": "users", "version": 5})"), "");
  EXPECT_THAT(decode(R"({"type": "ACTIVATE_VERSION", "stream": "users", "version": 6})"),
              HasSubstr("stay in the table until `culvert reset --stream public.users`"));
  EXPECT_EQ(decode(R"({"type": "RECORD", "stream": "users", "version": 5, "record": {}})"), "");
  EXPECT_NE(decode(R"({"type": "RECORD", "stream": "users", "version": 6, "record": {}})"), "");
}

TEST_F(TapDecoderTest, ReadsLocalJsonLinesBatchesOnly) {
  const auto batch = [](std::string_view format, std::string_view url) {
    return fmt::format(
        R"({{"type":"BATCH","stream":"users","encoding":{{"format":"{}"}},"manifest":["{}"]}})",
        format, url);
  };
  decode(batch("jsonl", "file:///tmp/a%20b/100%.jsonl"));
  ASSERT_TRUE(batch_);
  EXPECT_EQ(batch_->paths, std::vector<std::string>{"/tmp/a b/100%.jsonl"});
  EXPECT_THAT(failure(batch("parquet", "file:///a")), HasSubstr("to the format jsonl"));
  EXPECT_THAT(failure(batch("jsonl", "s3://bucket/a")), HasSubstr("is stored on s3"));
}

std::string encode(TargetCodec& codec, const std::vector<Json>& messages) {
  std::string out;
  for (const Json& message : messages) codec.encode(message.dump(), out);
  return out;
}

TEST(TargetCodec, ActivatesAnOverwrittenStreamOnlyWhenItCompletes) {
  TargetCodec codec(chosen({SyncMode::full_refresh}), 42);
  const StreamId users{"users", "public"};
  const Json record = Json::parse(record_prefix(users, 1) + R"({"id":1}}})");
  const std::vector<Json> sent = parse_lines(encode(codec, {record, record}));
  ASSERT_EQ(sent.size(), 3);
  EXPECT_EQ(sent[0]["type"], "SCHEMA");
  EXPECT_EQ(sent[0]["key_properties"], Json::array({"id"}));
  EXPECT_EQ(
      sent[1],
      Json::parse(R"({"type":"RECORD","stream":"public-users","version":42,"record":{"id":1}})"));
  EXPECT_EQ(encode(codec, {StatusTrace{users, StreamStatus::incomplete}.to_message()}), "");
  EXPECT_EQ(encode(codec, {StatusTrace{users, StreamStatus::complete}.to_message()}),
            R"({"type":"ACTIVATE_VERSION","stream":"public-users","version":42})"
            "\n");
}

TEST(TargetCodec, OneEchoAcknowledgesEveryEarlierState) {
  TargetCodec codec(chosen({SyncMode::incremental, SyncMode::incremental}), 1);
  std::vector<Json> states;
  for (const char* name : {"a", "b", "a"}) {
    states.push_back(state_message(Checkpoint{.streams = {{{name}, states.size()}}}.to_json(), 0));
  }
  const std::vector<Json> sent = parse_lines(encode(codec, states));
  std::string echoes;
  codec.decode(sent[1]["value"].dump(), echoes);
  codec.decode(sent[1]["value"].dump(), echoes);
  EXPECT_EQ(parse_lines(echoes), std::vector(states.begin(), states.begin() + 2));

  const Json complete = StatusTrace{{"log"}, StreamStatus::complete}.to_message();
  EXPECT_EQ(parse_lines(encode(codec, {complete})).back(), sent[2]);
  EXPECT_THAT(error_of([&] { codec.decode(R"({"culvert_checkpoint": 4})", echoes); }),
              HasSubstr("a state that it was not given"));
}

}  // namespace
}  // namespace culvert::singer
