#include "orchestrator/operations/follow.hpp"

#include <algorithm>

#include "orchestrator/events/log.hpp"
#include "orchestrator/events/wording.hpp"
#include "orchestrator/run/hooks.hpp"

namespace culvert::orchestrator {
namespace {

/// Trimming scans whole tables, which a sync otherwise never does.
constexpr std::chrono::minutes trim_interval{10};

/// A source may send rows again, which a merge then passes over.
bool changed_rows(const StreamReport& stream) {
  return stream.counted ? stream.inserted + stream.updated + stream.deleted > 0
                        : stream.records > 0;
}

class Follower {
 public:
  Follower(Pipeline& pipeline, SyncOptions options, const RunListener& listener,
           const ResultListener& on_result)
      : pipeline_(pipeline),
        options_(std::move(options)),
        listener_(listener),
        on_result_(on_result) {
    options_.following = true;
  }

  int run(std::chrono::milliseconds interval) {
    std::chrono::milliseconds backoff = first_backoff;
    while (true) {
      const Clock::time_point started = Clock::now();
      if (const std::optional<int> code = sync_once()) return *code;

      auto pause = std::chrono::ceil<std::chrono::milliseconds>(started + interval - Clock::now());
      if (is_failing_) {
        pause = std::max(pause, std::exchange(backoff, std::min(2 * backoff, max_backoff)));
        log(LogLevel::info, "trying again in " + format_duration(pause));
      } else {
        backoff = first_backoff;
      }
      try {
        pause_for(pause);
      } catch (const Interrupted&) {
        return exit_done;
      }
    }
  }

 private:
  /// Returns the exit code if following is over.
  std::optional<int> sync_once() {
    options_.trims = Clock::now() >= next_trim_;
    HistoryEntry history(pipeline_, "sync");
    RunReport report = run_recorded_sync(pipeline_, options_, listener_, history);
    const bool left_no_trace = !report.committed() && !report.commit_unknown;
    const bool was_waiting = std::exchange(is_waiting_, report.exit_code() == exit_locked);
    if (is_waiting_ && !was_waiting)
      log(LogLevel::info, fmt::format("waiting, because {}", report.error->what()));

    // Neither a stop nor a wait for a comparison is a failure of the connection.
    if (is_waiting_ || (report.signal != 0 && left_no_trace)) {
      history.drop(history.id());
      on_result_(report, false);
      pipeline_.warnings().start_next_run();
      return is_waiting_ ? std::nullopt : std::optional<int>(exit_done);
    }
    const bool is_fatal =
        report.error && report.error->kind() == ErrorKind::configuration && left_no_trace;
    const bool goes_on = conclude(report, history, is_fatal) && report.signal == 0;
    if (is_fatal || (report.signal != 0 && report.commit_unknown)) return report.exit_code();
    return goes_on ? std::nullopt : std::optional<int>(exit_done);
  }

  /// Returns false if a signal came during the hook.
  bool conclude(RunReport& report, HistoryEntry& history, bool is_fatal) {
    const bool was_failing = std::exchange(is_failing_, report.error.has_value());
    const bool has_rows = std::ranges::any_of(report.streams, changed_rows);
    const bool has_new_warnings = std::exchange(warnings_, report.warnings) != report.warnings &&
                                  !report.warnings.items().empty();
    const bool eventful = is_first_ || is_failing_ || was_failing || has_rows || has_new_warnings;
    if (!is_failing_) {
      is_first_ = options_.accepts_schema = false;
      if (options_.trims) next_trim_ = Clock::now() + trim_interval;
    }

    // Of uneventful runs in a row only the last stays, to show that the connection is alive.
    const std::optional<std::int64_t> earlier =
        std::exchange(uneventful_run_, eventful ? std::nullopt : history.id());
    if (!eventful) history.drop(earlier);
    const bool is_news = is_failing_ ? !was_failing || is_fatal : has_rows || was_failing;
    const bool goes_on = !is_news || report.signal != 0 || run_hook(pipeline_, report, &history);
    on_result_(report, eventful);
    pipeline_.warnings().start_next_run();
    return goes_on;
  }

  Pipeline& pipeline_;
  SyncOptions options_;
  const RunListener& listener_;
  const ResultListener& on_result_;
  Clock::time_point next_trim_ = Clock::now();
  bool is_first_ = true;
  // Of the last run.
  bool is_failing_ = false;
  bool is_waiting_ = false;
  Json warnings_;
  std::optional<std::int64_t> uneventful_run_;
};

}  // namespace

int follow(Pipeline& pipeline, SyncOptions options, std::chrono::milliseconds interval,
           const RunListener& listener, const ResultListener& on_result) {
  if (pipeline.connection().source.uses_standard_stream()) {
    throw Error(ErrorKind::configuration,
                "standard input can be read only once. Leave out --follow");
  }
  return Follower(pipeline, std::move(options), listener, on_result).run(interval);
}

}  // namespace culvert::orchestrator
