#include <gmock/gmock.h>

#include "orchestrator/cli/progress.hpp"
#include "orchestrator/cli/terminal.hpp"
#include "orchestrator/events/secrets.hpp"
#include "orchestrator/run/checkpoint_tracker.hpp"
#include "orchestrator/run/run_outcome.hpp"
#include "tests/unit/orchestrator/plans.hpp"

namespace culvert::orchestrator {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

const StreamId users{"users", "app"};
const StreamId events{"events", "app"};
const char* const incremental = "defaults: {read: incremental, write: append, cursor: at}";
const Error mishap(ErrorKind::system, "a mishap");

Json state_of(const StreamId& stream, int position) {
  return make_message("STATE", "state", Checkpoint{.streams = {{stream, position}}}.to_json());
}

TEST(CheckpointTracker, AnEchoVouchesForEarlierStatesOfItsStreamOnly) {
  const SyncPlan plan = plan_of(incremental, third_party_spec);
  CheckpointTracker tracker(plan, {});
  const Json first = *tracker.admit(state_of(users, 1), {});
  tracker.admit(state_of(events, 2), {});
  const Json third = *tracker.admit(state_of(users, 3), {});
  EXPECT_EQ(tracker.acknowledge(third).size(), 2U);
  EXPECT_TRUE(tracker.acknowledge(first).empty());
  EXPECT_TRUE(tracker.awaits_echo());
}

TEST(CheckpointTracker, AnEchoWithoutAnIdMatchesTheOldestEqualState) {
  const SyncPlan plan = plan_of(incremental, third_party_spec);
  CheckpointTracker tracker(plan, {});
  for (const int position : {1, 2, 1}) tracker.admit(state_of(users, position), {});
  EXPECT_TRUE(tracker.acknowledge(state_of(users, 9)).empty());
  EXPECT_EQ(tracker.acknowledge(state_of(users, 1)).size(), 1U);
  EXPECT_EQ(tracker.acknowledge(state_of(users, 1)).size(), 2U);
}

TEST(CheckpointTracker, AsksForACommitByRecordsOrByTime) {
  const SyncPlan plan = plan_of(incremental);
  CheckpointTracker by_records(plan, {.records = 2});
  CheckpointTracker by_time(plan, {.duration = 25s});
  std::string asked;
  for (int step = 1; step <= 6; ++step) {
    by_records.count_records(0, 1);
    by_records.count_records(1, 1);
    for (CheckpointTracker* tracker : {&by_records, &by_time}) {
      const Json message = *tracker->admit(state_of(users, step), step * 10s);
      asked += asks_for_commit(message["state"]) ? 'x' : '-';
    }
    asked += ' ';
  }
  EXPECT_EQ(asked, "-- x- -x x- -- xx ");
}

TEST(CheckpointTracker, ASourceCannotAskForACommit) {
  const SyncPlan plan = plan_of(incremental);
  Json message = state_of(users, 1);
  ask_for_commit(message.at("state"));
  EXPECT_FALSE(asks_for_commit((*CheckpointTracker(plan, {}).admit(message, {}))["state"]));
}

TEST(RunOutcome, OneFailedStreamStopsAllUnlessAskedToContinue) {
  const auto complete = [](const char* settings, bool shared) {
    const SyncPlan plan = plan_of(settings);
    RunOutcome outcome(plan);
    if (shared) outcome.note_shared_state();
    outcome.note(StatusTrace{users, StreamStatus::incomplete});
    outcome.note(StatusTrace{users, StreamStatus::complete});
    return outcome.complete_streams();
  };
  EXPECT_TRUE(complete("", false).empty());
  EXPECT_THAT(complete("on_stream_error: continue", false), ElementsAre(events));
  EXPECT_TRUE(complete("on_stream_error: continue", true).empty());
}

TEST(RunOutcome, AfterACrashOnlyStreamsThatWereCalledCompleteAre) {
  const SyncPlan plan = plan_of("on_stream_error: continue");
  RunOutcome outcome(plan);
  outcome.note(StatusTrace{users, StreamStatus::complete});
  outcome.count_records(1, 1, 10);
  outcome.note_source_error(mishap, std::nullopt);
  EXPECT_THAT(outcome.complete_streams(), ElementsAre(users));
  outcome.note_destination_success();
  EXPECT_EQ(outcome.conclude().exit_code(), exit_partial);
}

TEST(RunOutcome, ARecordAfterCompleteReopensTheStream) {
  const SyncPlan plan = plan_of("on_stream_error: continue");
  RunOutcome outcome(plan);
  outcome.note(StatusTrace{users, StreamStatus::complete});
  outcome.count_records(0, 1, 10);
  outcome.note_source_error(mishap, std::nullopt);
  EXPECT_TRUE(outcome.complete_streams().empty());
}

TEST(RunOutcome, SettlesALostCommitByTheRunId) {
  const SyncPlan plan = plan_of("streams: {users: }");
  ConfiguredCatalog sent = plan.destination_catalog();
  sent.options.run_id = "this";
  sent.streams[0].options.state_version = 4;
  const auto settled = [&](const std::string& run_id, std::int64_t version) {
    RunOutcome outcome(plan);
    outcome.complete_streams();
    outcome.fail(Error(ErrorKind::commit_unknown, "the connection broke"));
    outcome.note_lost_commit();
    outcome.settle_lost_commit({.streams = {{users, version, run_id}}}, sent);
    return outcome.conclude();
  };
  EXPECT_EQ(settled("this", 5).exit_code(), exit_done);
  EXPECT_EQ(settled("this/2", 6).exit_code(), exit_partial);
  EXPECT_EQ(settled("earlier", 4).exit_code(), exit_failed);
  EXPECT_EQ(settled("earlier", 4).error->kind(), ErrorKind::transient);
  EXPECT_TRUE(settled("later", 6).commit_unknown);
}

TEST(Secrets, MasksEncodedFormsAndUnknownUrlPasswords) {
  Secrets known;
  known.add("é/ +1");
  known.add("-----BEGIN\nAAAABBBB\n-----END");
  EXPECT_EQ(known.mask(R"(é/ +1 %C3%a9/+%2B1 \u00e9\/ +1 é/ +2)"), "*** *** *** é/ +2");
  EXPECT_EQ(known.mask("line AAAABBBB"), "line ***");
  EXPECT_EQ(known.mask("x://u:a@b@h/p:q@r y://h:80/?password=z&a"),
            "x://u:***@h/p:q@r y://h:80/?password=***&a");
}

TEST(Progress, FitsEveryTerminalAndShowsTheActiveStream) {
  RunReport report;
  for (int i = 0; i < 200; ++i)
    report.streams.push_back({{fmt::format("{}_売上の長い名前\x1b\n", i)}});
  report.streams[150] = {{"busy"}, Phase::reading, 1'234'567, 99'000'000, 2'000'000};
  const std::vector<double> rates(200, 50'000);
  for (std::size_t size = 1; size < 130; ++size) {
    const auto lines = progress_lines(report, rates, 5s, {size, size});
    EXPECT_LT(lines.size(), std::max<std::size_t>(size, 2));
    for (const std::string& line : lines) {
      EXPECT_LT(display_width(line), size);
      EXPECT_EQ(line.find_first_of("\x1b\n"), std::string::npos);
    }
  }
  EXPECT_THAT(progress_lines(report, rates, 5s, {100, 4})[0],
              HasSubstr("1,234,567     50,000/s   99.0 MB  reading     [######    ]  61%"));
}

}  // namespace
}  // namespace culvert::orchestrator
