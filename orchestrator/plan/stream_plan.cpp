#include "orchestrator/plan/stream_plan.hpp"

#include <algorithm>

#include "orchestrator/plan/field_names.hpp"
#include "orchestrator/plan/placement.hpp"
#include "orchestrator/plan/transform_plan.hpp"
#include "protocol/load_settings.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

class StreamPlanner : private StreamDraft {
 public:
  using StreamDraft::StreamDraft;

  PlannedStream plan() {
    if (!stream_.hints.problem.empty()) refuse("{}", stream_.hints.problem);
    choose_mode();
    choose_cursor();
    choose_key();
    choose_options();
    choose_retention();
    choose_rows();
    if (context_.run.limit) make_sample();
    require_destination_support();
    return plan_transform(*this);
  }

 private:
  /// Empty if this stream lacks the field, which another stream under the same glob has.
  FieldPath field(const std::string& name) const {
    if (record_.children.empty()) return {name};
    const std::vector<FieldPath> found = find_fields(record_, name);
    return found.empty() ? FieldPath() : found[0];
  }

  bool destination_can(DestinationSyncMode mode) const {
    const auto modes = context_.destination_spec["supported_destination_sync_modes"].texts();
    if (modes.empty()) return mode != DestinationSyncMode::append_dedup;
    return std::ranges::count(modes, to_string(mode)) > 0;
  }

  bool allows_incremental() const {
    const auto is_declared = [&](const std::string& name) { return !field(name).empty(); };
    const bool has_cursor = stream_.source_defined_cursor || !stream_.default_cursor.empty() ||
                            (settings_.cursor && is_declared(*settings_.cursor));
    const bool has_key = !stream_.primary_key.empty() ||
                         (settings_.key && std::ranges::all_of(*settings_.key, is_declared));
    return stream_.supports_incremental && stream_.hints.incremental_problem.empty() &&
           has_cursor &&
           (write_ == WriteMode::append ||
            (has_key && destination_can(DestinationSyncMode::append_dedup)));
  }

  bool reads_incrementally() const {
    if (!settings_.metadata.is_null() && context_.connection.source.protocol != Protocol::singer) {
      refuse("`metadata:` is only for a Singer tap. Remove it");
    }
    const std::string& method = settings_.metadata["replication-method"].text();
    const ReadMode read =
        settings_.read.value_or(method.empty() ? ReadMode::full_refresh : ReadMode::automatic);
    if (method.empty()) {
      return read == ReadMode::automatic ? allows_incremental() : read == ReadMode::incremental;
    }
    if (method != "FULL_TABLE" && method != "INCREMENTAL" && method != "LOG_BASED") {
      refuse("its replication-method must be FULL_TABLE, INCREMENTAL or LOG_BASED");
    }
    const bool incremental = method != "FULL_TABLE";
    if (read != ReadMode::automatic && incremental != (read == ReadMode::incremental)) {
      refuse("the replication-method {} does not go with `read: {}`. Set `read: auto`", method,
             read_mode_names[read]);
    }
    return incremental;
  }

  void choose_mode() {
    result_.stream = stream_;
    result_.sync_mode = reads_incrementally() ? SyncMode::incremental : SyncMode::full_refresh;
    const bool incremental = result_.incremental();
    if (write_ == WriteMode::append) {
      result_.destination_sync_mode = DestinationSyncMode::append;
    } else if (write_ == WriteMode::dedup_history || incremental) {
      result_.destination_sync_mode = DestinationSyncMode::append_dedup;
    }
    if (!incremental) return;
    if (!stream_.hints.incremental_problem.empty()) refuse("{}", stream_.hints.incremental_problem);
    if (!stream_.supports_incremental) {
      refuse("the source cannot read it incrementally. Set {} to full_refresh", spelling("read"));
    }
    if (context_.run.full_refresh && write_ == WriteMode::append) {
      refuse(
          "--full-refresh would append every row a second time. Leave it out by naming the others "
          "with --stream, or empty it with {}",
          command_for("reset", stream_.id));
    }
  }

  void choose_cursor() {
    if (settings_.cursor) result_.cursor = field(*settings_.cursor);
    const std::string& problem = stream_.hints.cursor_problem;
    const bool orders_versions = stream_.hints.takes_cursor && keyed() && result_.incremental();
    if (stream_.source_defined_cursor && !result_.cursor.empty() &&
        result_.cursor != stream_.default_cursor && (!orders_versions || !problem.empty())) {
      warn_of_ignored("{}, so {} is ignored",
                      orders_versions ? problem : "the source chooses its cursor",
                      spelling("cursor"));
      result_.cursor.clear();
    }
    if (!result_.incremental() || !result_.cursor.empty()) return;
    result_.cursor = stream_.default_cursor;
    if (result_.cursor.empty() && !stream_.source_defined_cursor) {
      refuse(
          "an incremental read needs a cursor. Set {} to a field that rises whenever a row "
          "changes, or {} to full_refresh",
          spelling("cursor"), spelling("read"));
    }
  }

  void choose_key() {
    for (const std::string& name : settings_.key.value_or(std::vector<std::string>())) {
      const FieldPath path = field(name);
      if (std::ranges::count(result_.primary_key, path) == 0) result_.primary_key.push_back(path);
    }
    // A key under a glob need not be meant for every stream, but half of one identifies nothing.
    const bool lacks_some = std::erase(result_.primary_key, FieldPath()) > 0;
    if (lacks_some && keyed() && !result_.primary_key.empty()) {
      refuse("it has only part of the key [{}]. Give it a {} of its own",
             join(*settings_.key, ", "), spelling("key"));
    }
    if (lacks_some || result_.primary_key.empty()) result_.primary_key = stream_.primary_key;
    if (settings_.key && !keyed() && context_.connection.from_command_line) {
      warn_of_ignored("--key has no effect on {} with {}", to_string(result_.sync_mode),
                      write_mode_names[write_]);
    }
    if (keyed() && result_.primary_key.empty()) {
      refuse(
          "{} with {} needs a key, and the source names none. Set {} to the fields that "
          "identify a row, or {} to append",
          to_string(result_.sync_mode), write_mode_names[write_], spelling("key"),
          spelling("write"));
    }
  }

  void choose_options() {
    StreamOptions& options = result_.options;
    try {
      options = placement_of(stream_.id, settings_);
    } catch (const Error& error) {
      refuse("{}", error.what());
    }
    options.history = !keyed() || write_ == WriteMode::dedup_history;
    options.tables = settings_.tables.value_or(TableSet::both);
    options.nesting = settings_.nesting;
    options.accept = settings_.accept;
    options.allow_empty = settings_.allow_empty.value_or(true);
    if (!result_.incremental() && selected_.entries.back()->settings.lookback) {
      warn_of_ignored("`lookback:` has no effect on a full refresh");
    }
    if (!settings_.lookback || !result_.incremental()) return;
    if (!keyed()) refuse("{}", lookback_needs_key);
    options.lookback = *settings_.lookback;
  }

  void choose_retention() {
    if (!settings_.keep_raw && !settings_.keep_history) return;
    if (!Capabilities::from_spec(context_.destination_spec).upkeep) {
      refuse("`keep_raw:` and `keep_history:` need a bundled database destination");
    }
    StreamOptions& options = result_.options;
    // Under a glob or `defaults`, they need not be meant for every stream.
    const StreamEntry& own = *selected_.entries.back();
    if (names_stream(own.pattern, stream_.id)) {
      if (own.settings.keep_history && write_ != WriteMode::dedup_history)
        warn_of_ignored("`keep_history:` has no effect without `write: dedup_history`");
      if (own.settings.keep_raw &&
          (write_ == WriteMode::overwrite || options.tables != TableSet::both))
        warn_of_ignored(
            "`keep_raw:` has no effect, because it trims only raw records that are old versions, "
            "or copies of typed rows");
    }
    if (!context_.run.trims) return;
    if (settings_.keep_raw) options.keep_raw_millis = settings_.keep_raw->count();
    if (settings_.keep_history) options.keep_history_millis = settings_.keep_history->count();
  }

  void choose_rows() {
    if (settings_.where && !context_.source.queries) {
      refuse("{} is SQL for a bundled database source. With any other, use `filter:`",
             spelling("where"));
    }
    if (settings_.where && result_.incremental() && stream_.source_defined_cursor &&
        !context_.run.limit) {
      refuse("the log cannot be read with {}. Use `filter:`", spelling("where"));
    }
    result_.options.selection = {settings_.sql.value_or(""), settings_.where.value_or("")};
    if (!context_.run.is_backfill()) return;
    result_.options.partial = true;
    if (!keyed() || !result_.incremental() || result_.cursor.empty()) {
      refuse(
          "--from and --to need an incremental stream with a cursor and a key. Name such streams "
          "with --stream");
    }
    if (const std::vector<FieldPath> order = version_order(record_, result_.cursor);
        !order.empty() && order[0] != result_.cursor) {
      refuse("its changes come from a log, which has no range to read again. Use --full-refresh");
    }
    if (settings_.tables == TableSet::existing && !context_.source.queries) {
      refuse(
          "this source may send old versions of a row, and `tables: existing` cannot tell them "
          "from new ones. Use --full-refresh");
    }
  }

  /// A sample is a full refresh, so no state comes of it, and the first real run replaces it.
  void make_sample() {
    result_.destination_sync_mode = DestinationSyncMode::overwrite;
    write_ = WriteMode::overwrite;
    result_.sync_mode = SyncMode::full_refresh;
    result_.options.history = result_.options.partial = true;
    result_.options.lookback.clear();
  }

  void require_destination_support() const {
    const Json& spec = context_.destination_spec;
    if (write_ == WriteMode::dedup_history && !Capabilities::from_spec(spec).history) {
      refuse("the destination keeps no history. Set {} to overwrite or append", spelling("write"));
    }
    const std::string_view mode = to_string(result_.destination_sync_mode);
    if (!destination_can(result_.destination_sync_mode)) {
      refuse("the destination cannot {}. Set {} to append",
             keyed() ? "keep the latest row per key" : mode, spelling("write"));
    }
    if (settings_.table && !spec.contains(extension_key)) {
      refuse("this destination names its own tables. Remove {}", spelling("table"));
    }
    const Capabilities can = Capabilities::from_spec(spec);
    if (settings_.schema && !can.schemas) {
      refuse("this destination takes no {}. Put {{namespace}} into {}, or use its own settings",
             spelling("schema"), spelling("table"));
    }
    if (!can.merge_options &&
        (settings_.tables == TableSet::existing || (keyed() && settings_.soft_deletes == true))) {
      refuse("`tables: existing` and `deletes: soft` need a bundled database destination");
    }
  }
};

}  // namespace

PlannedStream plan_stream(const SelectedStream& selected, const PlanContext& context,
                          std::vector<Warning>& warnings) {
  return StreamPlanner(selected, context, warnings).plan();
}

}  // namespace culvert::orchestrator
