#pragma once

// Everything that Culvert adds to the Airbyte protocol. Each addition sits under an optional key
// named "culvert", which other tools ignore. docs/protocol.md specifies them.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/derivation.hpp"
#include "protocol/error.hpp"
#include "protocol/json.hpp"
#include "protocol/schema.hpp"
#include "protocol/state.hpp"
#include "protocol/stream_id.hpp"
#include "protocol/table_layout.hpp"
#include "protocol/upkeep.hpp"
#include "protocol/warning.hpp"

namespace culvert {

inline constexpr std::string_view extension_key = "culvert";

/// In a connector's spec.
struct Capabilities {
  bool history = false;  ///< Keeps every version of a key.
  /// Commits state with the rows, and only after COMPLETE; reports results.
  bool state = false;
  bool reset = false;
  bool inspect = false;  ///< Has `inspect`, and says when `write` is ready. `state` implies it.
  /// Of a source: its `discover` takes --stored, with an Inspection of what earlier runs have left.
  bool rediscover = false;
  /// Of a source: its setting `path` may name the file to which culvert has saved standard input.
  bool standard_input = false;
  bool exclusive = false;  ///< Of a destination: `inspect` cannot run while a `write` does.
  bool dbt = false;        ///< Of a destination: the models of `culvert dbt` run on it.
  /// Of a source: one process follows RunOptions::jobs, so culvert starts no more.
  bool jobs = false;
  /// Of a source: it follows StreamOptions::selection, and discovers its setting `queries`.
  bool queries = false;
  bool schemas = false;  ///< Of a destination: it follows StreamOptions::schema.
  /// Of a destination: it follows TableSet::existing, and the options `soft_deletes` and
  /// `filtered`.
  bool merge_options = false;
  /// Of a destination: it has every RunAction, and follows `renamed_from` and the options that trim
  /// old rows. Of a source: its `read` has the action `remove`.
  bool upkeep = false;

  static Capabilities from_spec(const Json& spec);
  void add_to(Json& spec) const;
};

/// In a discovered stream.
struct StreamHints {
  bool named_only = false;          ///< Globs pass over it.
  std::string problem;              ///< Why it cannot be read, with the remedy.
  std::string incremental_problem;  ///< The same, for incremental reads only.
  /// Streams that hold rows which a user would expect in this one, as tables that inherit do.
  std::vector<StreamId> more_rows_in = {};
  /// The source keeps its own position, so a cursor that the user names can order a key's versions.
  bool takes_cursor = false;
  std::string cursor_problem = {};  ///< Why it cannot for now, with the remedy.
  /// What was read may be moved away, so a row that the source lacks need not have been deleted.
  bool is_inbox = false;
  /// A file to which no one can commit while the stream is read, and how the user can allow that.
  std::string blocks_file = {};
  std::string unblock_advice = {};

  static StreamHints from_json(const Json& json);
  Json to_json() const;
};

/// In a field's schema: {"culvert": {"type": {"kind": "decimal", "precision": 10, "scale": 2}}}.
/// It narrows the JSON type for every destination. Field::logical_type() reads it.
void set_logical_type(Json& schema, const LogicalType& type);

/// In a field's schema: {"culvert": {"native": {"postgres": "numeric(10,2)"}}}. A destination of
/// the same system may use that type. Returns the inner object, or null.
const Json& native_type(const Json& schema);
void set_native_type(Json& schema, std::string_view system, std::string_view type);

/// In a top-level field's schema: {"culvert": {"incremental_only": true}}. Only incremental reads
/// have the field, so a stream that is configured for full refresh leaves it out of its schema.
bool is_incremental_only(const Json& schema);
void set_incremental_only(Json& schema);

/// In a field's schema: {"culvert": {"collated": true}}. The source orders these texts otherwise
/// than by their bytes, and sends only a key's latest row. Under such a cursor, arrival orders
/// versions.
bool is_collated(const Json& schema);
void set_collated(Json& schema);

/// In a field's schema: {"culvert": {"unobserved": true}}. The source infers types and saw only
/// NULLs here, so the type is a default, and no reason to widen a column that has one.
bool is_unobserved(const Json& schema);
void set_unobserved(Json& schema);

/// In a field's schema: {"culvert": {"firm": true}}. The user has chosen the type, or the source
/// spells values to suit it, so a column that stays of another type is worth a warning.
bool is_firm(const Json& schema);
void set_firm(Json& schema);

/// `existing` is one table that the user has made.
enum class TableSet { both, typed, raw, existing };

constexpr bool has_raw_table(TableSet tables) {
  return tables == TableSet::both || tables == TableSet::raw;
}

std::string_view to_string(TableSet tables);
std::optional<TableSet> parse_table_set(std::string_view name);

/// The rows that a source with the capability `queries` is to read. Each part may be empty.
struct RowSelection {
  std::string sql;    ///< The query that the stream is made of.
  std::string where;  ///< A condition in the source's SQL.
  // For a full refresh: the rows whose `field` is at least `from` and below `to`.
  std::string field;
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::optional<std::int64_t> limit;  ///< For a full refresh too.

  static RowSelection from_json(const Json& json);
  Json to_json() const;
};

/// In a configured stream.
struct StreamOptions {
  bool history = true;  ///< Whether `append_dedup` keeps earlier versions.
  TableSet tables = TableSet::both;
  std::string table;  ///< Empty: the stream's name.
  std::optional<int> nesting;
  bool allow_empty = true;
  std::string lookback;  ///< A duration, or a number for a numeric cursor.
  /// Names only: they let a destination notice that a stored field is now withheld or hashed.
  std::vector<FieldPath> withheld;
  std::vector<FieldPath> hashed;
  std::string hash_key_id;  ///< Changes when the secret does.
  /// The version that `inspect` reported. The write is refused if it has moved since.
  std::optional<std::int64_t> state_version;
  /// The withheld and hashed fields that the source does not declare.
  std::vector<FieldPath> absent = {};
  WarningCodes accept = {};  ///< Besides the run's.
  std::string schema = {};   ///< Empty: the destination chooses.
  /// `table` was made from the stream's name, so it is no consent to take another stream's table.
  bool table_is_derived = false;
  bool soft_deletes = false;  ///< A deleted key keeps its row, with `_ab_cdc_deleted_at` set.
  /// Records that a filter refuses come as deletes, so those of unknown keys are to be dropped.
  bool filtered = false;
  bool partial = false;  ///< The read is a sample or a backfill, which must cost no stored row.
  Derivation derivation = {};
  RowSelection selection = {};
  // For how long raw records and versions stay once they are no longer current.
  std::optional<std::int64_t> keep_raw_millis = {};
  std::optional<std::int64_t> keep_history_millis = {};

  static StreamOptions from_json(const Json& json);
  Json to_json() const;
};

enum class RunAction {
  sync,
  reset,      ///< Empty the streams' tables and clear their state.
  set_state,  ///< Replace the streams' state with the STATE messages sent, if any.
  compare,    ///< Compare the tables with the records. A source must leave its server as it is.
  repair,     ///< The same, and make them equal.
  erase,      ///< Carry out RunOptions::erasure on the streams.
  remove,     ///< Let go of all that the connection holds.
};

constexpr bool compares(RunAction action) {
  return action == RunAction::compare || action == RunAction::repair;
}
constexpr bool carries_records(RunAction action) {
  return action == RunAction::sync || compares(action);
}

inline constexpr int max_jobs = 64;

/// In a configured catalog.
struct RunOptions {
  std::string connection = "default";
  std::string run_id;
  RunAction action = RunAction::sync;
  bool continue_on_error = false;  ///< Finalize the streams that completed, even if others did not.
  bool ignore_state = false;       ///< The source starts from the beginning.
  std::optional<std::int64_t> shared_state_version;
  bool strict = false;  ///< After a warning that is not accepted, nothing may be committed.
  WarningCodes accept = {};
  bool look_for_rows = false;  ///< `inspect` is to set `has_rows`.
  /// Under `ignore_state`, the shared part of the GLOBAL state that is ignored. From it a source
  /// that reads a log can keep its positions rising.
  Json ignored_state = {};
  int jobs = 1;  ///< How many threads and connections a connector may put to work.
  /// The run commits at checkpoints before its end, so `jobs` must not make them rarer.
  bool commits_early = false;
  std::string renamed_from = {};  ///< The connection whose tables, state and slot this one takes.
  // For `erase` and `remove`.
  bool dry_run = false;  ///< Report the effects, and change nothing.
  bool drop_tables = false;
  Erasure erasure = {};

  static RunOptions from_json(const Json& json);
  Json to_json() const;
};

/// In a STATE: asks the destination to commit what the state covers now.
bool asks_for_commit(const Json& state);
void ask_for_commit(Json& state);

/// From a destination with the `inspect` capability: its checks have passed, and the source may
/// start.
Json ready_message();
bool is_ready_message(const Json& message);

/// The answer to `inspect`.
struct Inspection {
  struct Stream {
    StreamId id;
    std::int64_t state_version = 0;
    std::string run_id;  ///< Of the last commit.
    Json tables;         ///< A list of what TableLayout::to_description() writes.
    Json fields = {};    ///< The FieldChoice of its stored rows, if that is known.
    bool has_rows = false;
    FieldPath cursor = {};  ///< That of its stored rows, if they have one.
    /// For `rediscover`: `table:` names its table, so a stream of another name carries on there.
    bool takes_any_name = false;

    std::vector<TableLayout> layouts() const;
  };

  SavedState state;
  std::int64_t shared_state_version = 0;
  std::vector<Stream> streams;
  std::vector<Warning> warnings = {};  ///< Those that a `write` would start with.

  static std::optional<Inspection> from_message(const Json& message);
  Json to_message() const;
};

/// What one commit did to one stream, or why the stream failed.
struct StreamResult {
  StreamId id;
  std::int64_t inserted = 0;
  std::int64_t updated = 0;
  std::int64_t deleted = 0;
  std::int64_t changed_values = 0;
  std::vector<std::string> tables;
  std::optional<Error> error;

  static std::optional<StreamResult> from_message(const Json& message);
  Json to_message() const;
};

/// From a source: a row that it could not read, and has left out.
struct SkippedRow {
  StreamId stream;
  std::string file;
  std::int64_t line = 0;
  std::string reason;
  std::string text;

  static std::optional<SkippedRow> from_message(const Json& message);
  Json to_message() const;
};

/// From a source that reads a log: every key older than this position is gone.
struct Truncation {
  StreamId stream;
  Json data;  ///< The position and cursor fields, as a record would have them.

  static std::optional<Truncation> from_message(const Json& message);
  Json to_message() const;
};

Json paths_to_json(const std::vector<FieldPath>& paths);
std::vector<FieldPath> paths_from_json(const Json& json);

}  // namespace culvert
