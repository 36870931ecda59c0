#include <gmock/gmock.h>

#include "orchestrator/plan/field_names.hpp"
#include "support/digest.hpp"
#include "tests/unit/error_of.hpp"
#include "tests/unit/orchestrator/plans.hpp"

namespace culvert::orchestrator {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string names(const SyncPlan& plan) {
  std::string text;
  for (const PlannedStream& stream : plan.streams()) text += stream.id().name + " ";
  return text;
}

std::string fields(const ConfiguredStream& stream) {
  return dotted(parse_schema(stream.stream.json_schema).paths());
}

std::string filtered(const FieldSelection& selection, const std::string& data,
                     const std::string& rest = "") {
  const std::string start = R"({"type":"RECORD","record":{"stream":"s","data":)";
  const std::string line = start + data + rest + "}}";
  EnvelopeScanner scanner;
  scanner.scan(line);
  std::string out;
  FieldFilter(selection, "secret").filter_record(line, scanner.record(), out);
  return out.substr(start.size(), out.size() - start.size() - 2);
}

std::string hash(std::string_view text) { return '"' + hmac_sha256_hex("secret", text) + '"'; }

TEST(SyncPlan, SelectsByGlobAndByName) {
  EXPECT_EQ(names(plan_of("")), "users events ");
  EXPECT_EQ(names(plan_of("streams: {events: false, app.*: }")), "users ");
  EXPECT_EQ(names(plan_of("streams: {app.totals: , '*': false}")), "totals ");
  EXPECT_EQ(names(plan_of("streams: {'*': , 'e*': false}")), "users ");
  EXPECT_EQ(names(plan_of("", database_spec, {.streams = {"totals", "*.ev*"}})), "events totals ");
}

TEST(SyncPlan, AnExactEntryOverridesKeyByKeyAndExclusionsAccumulate) {
  const SyncPlan plan = plan_of(R"(
defaults: {tables: raw, nesting: 1}
streams:
  users: {tables: typed, exclude: home.street}
  totals:
  app.*: {tables: both, write: append, exclude: ssn})");
  const ConfiguredStream& users = plan.streams()[0].for_destination;
  EXPECT_EQ(users.options.tables, TableSet::typed);
  EXPECT_EQ(users.options.nesting, 1);
  EXPECT_EQ(users.load_mode(), LoadMode::append);
  EXPECT_EQ(dotted(users.options.withheld), "ssn, home.street");
  EXPECT_EQ(fields(users), "id, at, email, home, home.city");
  EXPECT_EQ(fields(plan.streams()[0].for_source), "id, at, email, home, home.city, home.street");
  EXPECT_EQ(fields(plan.streams()[2].for_destination), "sum");
}

TEST(SyncPlan, DerivesTheLoadMode) {
  const auto mode = [](const std::string& read, const std::string& write) {
    const SyncPlan plan =
        plan_of("streams: {users: {cursor: at, read: " + read + ", write: " + write + "}}");
    return ConfiguredStream::from_json(plan.streams()[0].for_destination.to_json()).load_mode();
  };
  EXPECT_EQ(mode("full_refresh", "overwrite"), LoadMode::replace);
  EXPECT_EQ(mode("full_refresh", "append"), LoadMode::append);
  EXPECT_EQ(mode("full_refresh", "dedup_history"), LoadMode::snapshot_history);
  EXPECT_EQ(mode("incremental", "overwrite"), LoadMode::upsert);
  EXPECT_EQ(mode("incremental", "append"), LoadMode::append);
  EXPECT_EQ(mode("incremental", "dedup_history"), LoadMode::history);
}

TEST(SyncPlan, AHashedFieldIsTextForTheDestinationOnly) {
  const SyncPlan plan = plan_of("hash_secret: s\ndefaults: {hash: [id, email]}");
  const PlannedStream& users = plan.streams()[0];
  const Field written = parse_schema(users.for_destination.stream.json_schema);
  EXPECT_EQ(written.child("id")->type, ValueType::text);
  EXPECT_TRUE(written.child("email")->native.is_null());
  EXPECT_EQ(parse_schema(users.for_source.stream.json_schema).child("id")->type,
            ValueType::integer);
  EXPECT_NE(users.for_destination.options.hash_key_id,
            plan_of("hash_secret: t\ndefaults: {hash: id}")
                .streams()[0]
                .for_destination.options.hash_key_id);
}

TEST(SyncPlan, RefusesWithTheRemedy) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"streams: {user: }", "no stream matches 'user'. Did you mean 'users'?"},
      {"streams: {users: false}", "add a \"*\": entry"},
      {"defaults: {exclude: snn}", "none of the streams has a field 'snn'. Did you mean 'ssn'?"},
      {"streams: {events: {hash: ssn}}", "hash: stream 'app.events' has no field 'ssn'"},
      {"streams: {users: {hash: ssn}}", "needs a `hash_secret:`"},
      {"streams: {users: {read: incremental}}", "needs a cursor. Set `cursor:`"},
      {"streams: {events: {write: dedup_history}}", "needs a key, and the source names none"},
      {"streams: {totals: {read: incremental}}", "cannot read it incrementally"},
      {"streams: {users: {write: dedup_history, exclude: id}}", "'id' is part of the key"},
      {"streams: {users: {read: incremental, cursor: at, columns: id}}", "'at' is the cursor"},
      {"streams: {users: {cursor: at, hash: at}}\nhash_secret: s", "so it cannot be hashed"},
      {"defaults: {columns: kind}", "it has none of the fields in `columns:`"},
      {"defaults: {read: incremental, write: append, cursor: at, lookback: 5}", "`lookback:`"}};
  for (const auto& item : cases) {
    const std::string error = error_of([&] { plan_of(item.first); });
    EXPECT_THAT(error, StartsWith("configuration: f.yaml:2: "));
    EXPECT_THAT(error, HasSubstr(item.second));
  }
  EXPECT_THAT(error_of([] { plan_of("defaults: {table: t}"); }), HasSubstr("its own `table:`"));
  EXPECT_THAT(error_of([] {
                plan_of("defaults: {read: incremental, write: append, cursor: at}", database_spec,
                        {.full_refresh = true});
              }),
              HasSubstr("would append every row a second time"));
}

TEST(SyncPlan, RefusesWhatTheDestinationCannotDo) {
  const auto refusal = [](const char* settings) {
    return error_of([&] { plan_of(settings, third_party_spec); });
  };
  EXPECT_THAT(refusal("streams: {users: {write: dedup_history}}"), HasSubstr("keeps no history"));
  EXPECT_THAT(refusal("streams: {users: {read: incremental, cursor: at}}"),
              HasSubstr("cannot keep the latest row per key"));
  EXPECT_THAT(refusal("streams: {users: {table: people}}"), HasSubstr("names its own tables"));
  EXPECT_THAT(refusal("on_stream_error: continue"), HasSubstr("cannot commit some streams"));
}

TEST(SyncPlan, HonoursWhatTheSourceSaysOfAStream) {
  const char* const catalog = R"({"streams": [
    {"name": "log", "supported_sync_modes": ["incremental"], "source_defined_cursor": true,
     "json_schema": {"properties": {"a": {}, "b": {}, "_ab_cdc_deleted_at": {}}}},
    {"name": "locked", "culvert": {"problem": "grant SELECT"}},
    {"name": "keyless", "culvert": {"incremental_problem": "add a key"}}]})";
  const auto plan = [&](const char* settings) {
    return plan_of(settings, database_spec, {}, catalog);
  };
  EXPECT_EQ(fields(plan("streams: {log: {read: incremental, write: append, columns: a}}")
                       .streams()[0]
                       .for_destination),
            "a, _ab_cdc_deleted_at");
  EXPECT_THAT(error_of([&] { plan(""); }), HasSubstr("stream 'locked': grant SELECT"));
  EXPECT_EQ(names(plan("streams: {keyless: }")), "keyless ");
  EXPECT_THAT(error_of([&] { plan("streams: {keyless: {read: incremental}}"); }),
              HasSubstr("add a key"));
}

TEST(SyncPlan, ResumesOnlyIncrementalStreams) {
  const SavedState saved{.streams = {{{"users", "app"}, 1}, {{"events", "app"}, 2}}};
  const char* const settings = "streams: {users: {read: incremental, cursor: at}, events: }";
  const SavedState resumed = plan_of(settings).state_to_resume(saved);
  EXPECT_EQ(resumed.streams.size(), 1U);
  EXPECT_EQ(resumed.of({"users", "app"}).integer(), 1);
  EXPECT_TRUE(
      plan_of(settings, database_spec, {.full_refresh = true}).state_to_resume(saved).empty());
}

TEST(FieldFilter, ExcludesAtAnyDepthHoweverTheKeyIsSpelt) {
  const FieldSelection selection{.excluded = {{"ssn"}, {"kids", "ssn"}}};
  EXPECT_EQ(filtered(selection, R"({"ssn":1, "a":1.50, "\u0073sn":2, "b":{"ssn": 3}})"),
            R"({"a":1.50,"b":{"ssn": 3}})");
  EXPECT_EQ(filtered(selection, R"({"kids":[[{"ssn":1,"n":2}],null,[],{"ssn":1}]})"),
            R"({"kids":[[{"n":2}],null,[],{}]})");
}

TEST(FieldFilter, AnAllowListDropsWhatTheSchemaNeverDeclared) {
  const FieldSelection selection{.columns = {{{"id"}, {"a", "b"}, {"c", "d"}, {"c"}}}};
  EXPECT_EQ(filtered(selection, R"({"id":1,"new":2,"a":{"b":{"x":1},"z":2},"c":{"e":1}})"),
            R"({"id":1,"a":{"b":{"x":1}},"c":{"e":1}})");
  EXPECT_EQ(filtered(selection, R"({"a":"{\"z\":2}"})"), R"({"a":null})");
}

TEST(FieldFilter, HashesValuesAndNotTheirSpelling) {
  const FieldSelection selection{.excluded = {{"o", "x"}}, .hashed = {{"v"}, {"o"}}};
  EXPECT_EQ(filtered(selection, R"({"v":"\u0041nn"})"), R"({"v":)" + hash("Ann") + "}");
  EXPECT_EQ(filtered(selection, R"({"v":4.20E1})"), R"({"v":)" + hash("42") + "}");
  EXPECT_EQ(filtered(selection, R"({"v":null})"), R"({"v":null})");
  EXPECT_EQ(filtered(selection, R"({"o":{"x":1,"y":2}})"), R"({"o":)" + hash(R"({"y":2})") + "}");
}

TEST(FieldFilter, TheSourcesNotesDoNotQuoteFilteredValues) {
  EXPECT_EQ(
      filtered({.excluded = {{"a"}}, .hashed = {{"b"}}}, "{}",
               R"(,"meta":{"changes":[{"field":"a","value":"1"},{"field":"b","value":"2"}]})"),
      R"({},"meta":{"changes":[{"field":"b"}]})");
}

TEST(FieldFilter, ASharedDefinitionChangesOnlyWhereItIsSelected) {
  const Json schema = Json::parse(R"({
    "definitions": {"place": {"properties": {"city": {}, "street": {}}, "required": ["street"]}},
    "properties": {"home": {"anyOf": [{"items": {"$ref": "#/definitions/place"}}]},
                   "work": {"$ref": "#/definitions/place"}}})");
  const Json result = FieldFilter({.excluded = {{"home", "street"}}}, "").filter_schema(schema);
  EXPECT_EQ(dotted(parse_schema(result).paths()), "home, home.city, work, work.city, work.street");
  EXPECT_EQ(result["properties"]["home"].dump().find("street"), std::string::npos);
}

}  // namespace
}  // namespace culvert::orchestrator
