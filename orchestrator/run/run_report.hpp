#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/enum_names.hpp"
#include "protocol/error.hpp"
#include "protocol/json.hpp"
#include "protocol/stream_id.hpp"
#include "protocol/temporal.hpp"
#include "protocol/upkeep.hpp"

namespace culvert::orchestrator {

enum ExitCode {
  exit_done = 0,
  exit_failed = 1,
  exit_usage = 2,
  exit_partial = 3,
  exit_locked = 4,
  exit_finding = 5,   ///< The command worked, and found that something is wrong.
  exit_signal = 128,  ///< Plus the signal's number.
};

/// How every result names a stream: "namespace" is always there, if only as null.
Json stream_json(const StreamId& stream);

enum class Phase { waiting, reading, staged, committing, done, failed };

inline constexpr EnumNames<Phase, 6> phase_names{
    {"waiting", "reading", "staged", "committing", "done", "failed"}};

struct StreamReport {
  StreamId id;
  Phase phase = Phase::waiting;
  std::int64_t records = 0;
  std::int64_t bytes = 0;
  std::optional<std::int64_t> estimate;  ///< Of the records.
  bool committed = false;                ///< Some rows or state, if not all.
  bool counted = false;                  ///< Whether the destination reported what follows.
  std::int64_t inserted = 0;
  std::int64_t updated = 0;
  std::int64_t deleted = 0;
  std::int64_t changed_values = 0;
  std::vector<std::string> tables;
  std::optional<Error> error;
  std::int64_t skipped = 0;  ///< Rows that the source could not read.
  std::string skipped_file;
  std::optional<Comparison> comparison = {};
};

/// How a run, or one attempt at it, stands.
struct RunReport {
  std::vector<StreamReport> streams;
  std::optional<Error> error;
  int signal = 0;
  bool commit_unknown = false;
  std::chrono::milliseconds duration{};
  std::optional<std::string> connection;
  std::optional<std::string> run_id;  ///< Of the last attempt, as the destination's state has it.
  std::int64_t started_at_millis = epoch_millis_now();
  Json warnings = Json::array();
  Json schema_changes = Json::array();
  std::optional<std::int64_t> retained_log_bytes = {};
  std::vector<std::string> selection = {};  ///< The globs of --stream.

  bool committed() const;
  std::int64_t records() const;
  int exit_code() const;

  /// Adds the next attempt. What earlier ones committed still counts.
  void add_attempt(const RunReport& attempt);

  /// Secrets in messages are masked.
  Json to_json() const;
  /// The result of a sync: the same, and what identifies the run, and its warnings.
  Json to_sync_json() const;
};

/// For a command that an Error or a signal ended before it read or committed anything.
RunReport failed_report(const std::exception& exception);

}  // namespace culvert::orchestrator
