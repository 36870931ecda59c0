#include "protocol/decision.hpp"

#include <gmock/gmock.h>

#include "protocol/state.hpp"
#include "tests/unit/error_of.hpp"

namespace culvert {
namespace {

using Action = Decision::Action;
using Rows = StoredStream::Rows;

const LoadSettings overwrite{.mode = LoadMode::replace};
const LoadSettings full_append{.mode = LoadMode::append};
const LoadSettings append{.mode = LoadMode::append, .incremental = true};
const LoadSettings history{.mode = LoadMode::history, .incremental = true, .key = {{"id"}}};

StoredStream loaded(const LoadSettings& settings, bool table_lost = false) {
  const Rows rows = settings.mode == LoadMode::replace ? Rows::overwritten : Rows::accumulated;
  return {rows, table_lost, settings.choice, settings};
}

TEST(Decide, FollowsItsTable) {
  struct Case {
    StoredStream stored;
    WantedStream wanted;
    Action action;
  };
  const std::vector<Case> cases{
      {{}, {overwrite}, Action::replace},
      {{}, {history}, Action::keep},
      {loaded(overwrite), {overwrite}, Action::replace},
      {loaded(overwrite), {full_append}, Action::keep},
      {loaded(overwrite), {append}, Action::rebuild},
      {loaded(overwrite), {history}, Action::rebuild},
      {loaded(overwrite), {.settings = append, .culvert_runs = false}, Action::keep},
      {loaded(append), {append}, Action::keep},
      {loaded(append, true), {append}, Action::restart},
      {loaded(append), {overwrite}, Action::refuse},
      {loaded(append), {history}, Action::refuse},
      {loaded(append), {history, true}, Action::refuse},
      {loaded(append), {history, true, false}, Action::replace},
      {{.rows = Rows::accumulated}, {overwrite}, Action::replace},
  };
  for (const Case& each : cases) {
    EXPECT_EQ(decide(each.stored, each.wanted).action, each.action)
        << "case " << &each - cases.data();
  }
}

TEST(Decide, NamesAnExcludedFieldThatStoredRowsHold) {
  LoadSettings before = append;
  before.choice.fields = {{"ssn"}};
  LoadSettings after = append;
  after.choice.withheld = {{"ssn"}};
  StoredStream stored = loaded(before);
  EXPECT_EQ(decide(stored, {after}).action, Action::refuse);

  stored.settings.reset();
  EXPECT_EQ(decide(stored, {after}).action, Action::keep);
  EXPECT_THAT(decide(stored, {after}).conflict, testing::HasSubstr("'ssn' is now excluded"));
}

TEST(SavedState, RestartsSomeStreamsOnlyIfTheyCanPart) {
  SavedState global{StateKind::global, 1, {{{"a"}, 2}, {{"b"}, 3}}};
  global.restart({{"a"}}, true, "");
  EXPECT_TRUE(global.of({"a"}).is_null() && global.shared == Json(1));
  global.restart({{"b"}}, false, "");
  EXPECT_TRUE(global.empty());

  SavedState legacy{StateKind::legacy, 1};
  EXPECT_THAT(error_of([&] { legacy.restart({{"a"}}, true, "Reset"); }),
              testing::EndsWith("one state for all its streams. Reset"));
}

TEST(LogicalType, IgnoresWhatDoesNotSuitTheJsonType) {
  const auto read = [](ValueType kind, const char* json) {
    return LogicalType::from_json(kind, Json::parse(json));
  };
  const char* const price = R"({"kind": "decimal", "precision": 10, "scale": 2})";
  EXPECT_EQ(read(ValueType::number, price).to_json(), Json::parse(price));
  EXPECT_EQ(read(ValueType::text, price), LogicalType{ValueType::text});
  for (const char* odd :
       {R"({"kind": "decimal", "precision": 2, "scale": 3})",
        R"({"kind": "decimal", "precision": 1e12})", R"({"kind": "quaternion"})"}) {
    EXPECT_EQ(read(ValueType::number, odd), LogicalType{ValueType::number});
  }
}

}  // namespace
}  // namespace culvert
