#include "orchestrator/plan/stream_plan.hpp"

#include <algorithm>
#include <set>

#include "orchestrator/plan/field_names.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert::orchestrator {
namespace {

class StreamPlanner {
 public:
  StreamPlanner(const SelectedStream& selected, const PlanContext& context,
                std::vector<Warning>& warnings)
      : selected_(selected),
        stream_(*selected.stream),
        settings_(selected.settings),
        context_(context),
        warnings_(warnings),
        record_(parse_schema(stream_.json_schema)),
        write_(settings_.write.value_or(WriteMode::overwrite)) {}

  PlannedStream plan() {
    if (!stream_.hints.problem.empty()) refuse("{}", stream_.hints.problem);
    choose_mode();
    choose_cursor();
    choose_key();
    choose_options();
    require_destination_support();
    const FieldFilter filter = choose_fields();
    return {for_source(filter), for_destination(filter), write_, filter,
            settings_.allow_empty.value_or(false)};
  }

 private:
  template <typename... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) const {
    throw entry_error(*selected_.entries.back(),
                      fmt::format("stream '{}': {}", stream_.id.label(),
                                  fmt::format(format, std::forward<Args>(args)...)));
  }

  template <typename... Args>
  void warn_of_ignored(fmt::format_string<Args...> format, Args&&... args) {
    warnings_.push_back(Warning::about(stream_.id, WarningCode::setting_ignored,
                                       fmt::format(format, std::forward<Args>(args)...)));
  }

  /// A setting as this user would write it.
  std::string spelling(std::string_view setting) const {
    return context_.connection.from_command_line ? fmt::format("--{}", setting)
                                                 : fmt::format("`{}:`", setting);
  }

  bool keyed() const { return result_.destination_sync_mode == DestinationSyncMode::append_dedup; }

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
    result_.options.history = !keyed() || write_ == WriteMode::dedup_history;
    if (!incremental) return;
    if (!stream_.hints.incremental_problem.empty()) refuse("{}", stream_.hints.incremental_problem);
    if (!stream_.supports_incremental) {
      refuse("the source cannot read it incrementally. Set {} to full_refresh", spelling("read"));
    }
    if (context_.full_refresh && write_ == WriteMode::append) {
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
    options.tables = settings_.tables.value_or(TableSet::both);
    options.table = settings_.table.value_or("");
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
  }

  /// Records may carry a field that this stream's schema does not declare, or no longer does.
  std::vector<FieldPath> guarded_fields(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (!find_fields(record_, name).empty()) continue;
      undeclared_.insert({FieldPath{name}, split(name, '.')});
    }
    std::vector<FieldPath> paths = find_fields(record_, names);
    std::ranges::copy_if(undeclared_, std::back_inserter(paths), [&](const FieldPath& path) {
      return std::ranges::count(names, dotted(path)) > 0;
    });
    return paths;
  }

  FieldFilter choose_fields() {
    FieldSelection selection{.hashed = guarded_fields(settings_.hash)};
    std::vector<std::string> excluded_names;
    for (const std::string& name : settings_.exclude) {
      (is_glob(name) && find_fields(record_, name).empty() ? selection.excluded_globs
                                                           : excluded_names)
          .push_back(name);
    }
    selection.excluded = guarded_fields(excluded_names);
    if (settings_.columns) {
      selection.columns.emplace();
      for (const std::string& name : *settings_.columns) {
        std::ranges::move(match_fields(record_, name), std::back_inserter(*selection.columns));
      }
      if (selection.columns->empty()) refuse("it has none of the fields in `columns:`");
    }
    std::vector<FieldPath> needed;
    for (const Field& child : record_.children) {
      if (child.name.starts_with(cdc_prefix)) needed.push_back({child.name});
    }
    if (selection.columns)
      selection.columns->insert(selection.columns->end(), needed.begin(), needed.end());
    const std::string& secret = context_.connection.hash_secret;
    if (!selection.hashed.empty() && secret.empty()) {
      refuse("`hash:` needs a `hash_secret:`, or anyone could test guesses against the hashes");
    }
    FieldFilter filter(selection, secret);
    for (const FieldPath& path : needed) require_intact(filter, path, "part of the change log");
    require_intact(filter, result_.cursor, "the cursor");
    for (const FieldPath& path : result_.primary_key) {
      if (keyed() || settings_.key) require_kept(filter, path, "part of the key");
    }
    refuse_namesakes(filter);
    describe_filter(filter);
    return filter;
  }

  /// `exclude: [ssn]` must not let a field SSN through, and into a column named ssn.
  void refuse_namesakes(const FieldFilter& filter) const {
    for (const auto* names : {&settings_.exclude, &settings_.hash}) {
      for (const std::string& name : *names) {
        for (const FieldPath& path : record_.paths()) {
          const std::string lower = ascii_lower(dotted(path));
          const bool is_glob_of_it =
              names == &settings_.exclude && matches_field(ascii_lower(name), split(lower, '.'));
          if (lower != ascii_lower(name) && !is_glob_of_it) continue;
          if (filter.withholds(path) || filter.hashes(path) || is_in_columns(path)) continue;
          refuse(
              "its field '{}' differs from '{}' only in case, and would be stored as it is. Name "
              "it too, or keep it with `columns:`",
              dotted(path), name);
        }
      }
    }
  }

  bool is_in_columns(const FieldPath& path) const {
    return settings_.columns && std::ranges::count(*settings_.columns, dotted(path)) > 0;
  }

  void require_kept(const FieldFilter& filter, const FieldPath& path, const char* role) const {
    if (!filter.withholds(path)) return;
    refuse("'{}' is {}, so it cannot be excluded or left out of `columns:`", dotted(path), role);
  }

  void require_intact(const FieldFilter& filter, const FieldPath& path, const char* role) const {
    require_kept(filter, path, role);
    if (filter.hashes(path)) refuse("'{}' is {}, so it cannot be hashed", dotted(path), role);
  }

  void describe_filter(const FieldFilter& filter) {
    if (filter.changes_nothing()) return;
    StreamOptions& options = result_.options;
    std::vector<FieldPath> paths = record_.paths();
    paths.insert(paths.end(), undeclared_.begin(), undeclared_.end());
    options.absent.assign(undeclared_.begin(), undeclared_.end());
    for (const FieldPath& path : paths) {
      const FieldPath parent(path.begin(), path.end() - 1);
      if (filter.withholds(path)) {
        if (!filter.withholds(parent)) options.withheld.push_back(path);
      } else if (filter.hashes(path) && !filter.hashes(parent)) {
        options.hashed.push_back(path);
      }
    }
    if (options.hashed.empty()) return;
    options.hash_key_id =
        hmac_sha256_hex(context_.connection.hash_secret, "culvert hash key id").substr(0, 16);
  }

  /// Without the fields that are left out whole, so that a database need not even read them.
  ConfiguredStream for_source(const FieldFilter& filter) const {
    FieldSelection unread;
    for (const Field& child : record_.children) {
      const bool in_own_key = std::ranges::any_of(stream_.primary_key, [&](const FieldPath& key) {
        return !key.empty() && key[0] == child.name;
      });
      if (filter.withholds({child.name}) && !in_own_key) unread.excluded.push_back({child.name});
    }
    ConfiguredStream configured = result_;
    configured.stream.json_schema = FieldFilter(unread, "").filter_schema(stream_.json_schema);
    return configured;
  }

  ConfiguredStream for_destination(const FieldFilter& filter) const {
    ConfiguredStream configured = result_;
    Stream& stream = configured.stream;
    stream.json_schema = filter.filter_schema(stream.json_schema);
    if (std::ranges::any_of(stream.primary_key, [&](auto& key) { return filter.withholds(key); })) {
      stream.primary_key.clear();
      stream.original.erase("source_defined_primary_key");
      if (!keyed() && !settings_.key) configured.primary_key.clear();
    }
    // Other destinations order a key's versions by the cursor alone, and the changes of one
    // transaction share their time.
    if (keyed() && configured.incremental() && record_.child(cdc_position) != nullptr &&
        !Capabilities::from_spec(context_.destination_spec).history) {
      configured.cursor = stream.default_cursor = {std::string(cdc_position)};
    }
    if (filter.withholds(stream.default_cursor)) {
      stream.default_cursor.clear();
      stream.original.erase("default_cursor_field");
    }
    return configured;
  }

  const SelectedStream& selected_;
  const Stream& stream_;
  const StreamSettings& settings_;
  const PlanContext& context_;
  std::vector<Warning>& warnings_;
  Field record_;
  std::set<FieldPath> undeclared_;  ///< Of the excluded and hashed fields.
  WriteMode write_;
  ConfiguredStream result_;
};

}  // namespace

PlannedStream plan_stream(const SelectedStream& selected, const PlanContext& context,
                          std::vector<Warning>& warnings) {
  return StreamPlanner(selected, context, warnings).plan();
}

}  // namespace culvert::orchestrator
