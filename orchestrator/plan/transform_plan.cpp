#include "orchestrator/plan/transform_plan.hpp"

#include <algorithm>
#include <set>

#include "orchestrator/plan/field_names.hpp"
#include "orchestrator/plan/schema_changes.hpp"
#include "protocol/load_settings.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert::orchestrator {
namespace {

class TransformPlanner : private StreamDraft {
 public:
  explicit TransformPlanner(const StreamDraft& draft) : StreamDraft(draft) {
    result_.drop_unread_fields();
  }

  PlannedStream plan() {
    steps_.fields = choose_fields();
    choose_rows();
    choose_deletes();
    steps_.shape = choose_shape();
    return {for_source(),
            for_destination(),
            write_,
            RecordTransform(steps_),
            settings_.allow_empty.value_or(false),
            is_named()};
  }

 private:
  template <typename Step>
  auto within_setting(std::string_view setting, const Step& step) const {
    try {
      return step();
    } catch (const Error& error) {
      refuse("{}{}", setting, error.what());
    }
  }

  /// Whether the last entry of `streams:` that matches this stream names it, and is not a glob.
  bool is_named() const { return names_stream(selected_.entries.back()->pattern, stream_.id); }

  /// The type that `types:` gives the field, or else its declared type.
  ValueType type_of(const FieldPath& path) const {
    if (const auto chosen = parse_type(settings_.types[dotted(path)].text())) return chosen->kind;
    const Field* const field = record_.find(path);
    return field != nullptr && !field->unobserved ? field->type : ValueType::json;
  }

  void choose_rows() {
    for (const auto& [name, conditions] : settings_.filter.members()) {
      const std::vector<FieldPath> found = find_fields(record_, name);
      if (found.empty() || parse_schema(result_.stream.json_schema).find(found[0]) == nullptr) {
        refuse(
            "it has no field '{}' to filter by. Give that `filter:` only to the streams that have "
            "it",
            name);
      }
      for (FieldPath outer = found[0]; outer.pop_back(), !outer.empty();) {
        if (record_.find(outer)->repeated)
          refuse("filter: '{}' is inside an array, so it has no one value", name);
      }
      for (const Json::Member& condition : conditions.members()) {
        within_setting("filter: ", [&] {
          steps_.rows.add(found[0], type_of(found[0]), *relation_names.find(condition.first),
                          condition.second);
        });
      }
    }
    const auto bound = [&](Relation relation, const std::optional<std::string>& value) {
      if (!value) return;
      within_setting("--from and --to: the cursor ", [&] {
        steps_.range.add(result_.cursor, type_of(result_.cursor), relation, *value);
      });
    };
    bound(Relation::gte, context_.run.from);
    bound(Relation::lt, context_.run.to);
    Comparable from;
    Comparable to;
    if (context_.run.from && context_.run.to &&
        from.assign(*context_.run.from, type_of(result_.cursor)) &&
        to.assign(*context_.run.to, type_of(result_.cursor)) && from.compare(to) >= 0) {
      refuse("--from must be below --to");
    }
    // A database chooses the range itself, and in its own order of texts.
    if (context_.source.queries) steps_.range = {};
  }

  void choose_deletes() {
    const bool has_deletes = record_.child(cdc_deleted_at) != nullptr && result_.incremental();
    const bool loses_rows = keyed() && result_.incremental() && !steps_.rows.empty();
    const bool can_delete = Capabilities::from_spec(context_.destination_spec).merge_options;
    steps_.deletes_refused = result_.options.filtered = loses_rows && can_delete;
    if (loses_rows && !can_delete) {
      warnings_.push_back(Warning::about(stream_.id, WarningCode::stale_rows,
                                         "a row that stops matching `filter:` stays in this "
                                         "destination. If the filtered fields never "
                                         "change, accept this warning"));
    }
    result_.options.soft_deletes = settings_.soft_deletes.value_or(false) && keyed() &&
                                   (has_deletes || loses_rows || !result_.incremental());
    if (selected_.entries.back()->settings.soft_deletes == true && is_named() &&
        !result_.options.soft_deletes && !context_.run.limit) {
      warn_of_ignored("`deletes: soft` has no effect, because {}",
                      keyed() ? "a cursor does not see deletes" : "the mode is not keyed");
    }
    if (steps_.rows.empty()) return;
    std::vector<FieldPath> kept = result_.primary_key;
    if (!result_.cursor.empty()) kept.push_back(result_.cursor);
    for (const Field& child : record_.children) {
      if (child.name.starts_with(cdc_prefix) && child.name != cdc_deleted_at)
        kept.push_back({child.name});
    }
    steps_.delete_fields = FieldFilter({.columns = kept}, "");
  }

  /// The fields that `name` can mean and that reach the destination.
  std::vector<FieldPath> shaped_fields(std::string_view setting, const std::string& name) const {
    std::vector<FieldPath> paths = find_fields(record_, name);
    if (!paths.empty() && name.starts_with(cdc_prefix)) {
      refuse("{}: '{}' is part of the change log, so it stays as it is", setting, name);
    }
    std::erase_if(paths, [&](const FieldPath& path) { return steps_.fields.withholds(path); });
    return paths;
  }

  Reshaper choose_shape() {
    Shape shape{.added = settings_.add,
                .snake_case = settings_.snake_case.value_or(false),
                .flatten = settings_.flatten.value_or(false)};
    if (keyed()) shape.key = {result_.primary_key.begin(), result_.primary_key.end()};
    for (const auto& [name, new_name] : settings_.rename.members()) {
      for (const FieldPath& path : shaped_fields("rename", name))
        shape.names[path] = new_name.text();
    }
    for (const auto& [name, type] : settings_.types.members()) {
      if (settings_.add.contains(name)) shape.types[{name}] = *parse_type(type.text());
      for (const FieldPath& path : shaped_fields("types", name)) {
        if (steps_.fields.hashes(path)) refuse("types: '{}' is hashed, and a hash is text", name);
        shape.types[path] = *parse_type(type.text());
        if (keyed() && path == result_.cursor && type_of(path) == ValueType::text &&
            record_.find(path)->type != ValueType::text) {
          refuse("types: '{}' is the cursor, and as text 9 would come after 10. Leave it as it is",
                 name);
        }
      }
    }
    Json schema = steps_.fields.filter_schema(result_.stream.json_schema);
    if ((result_.options.soft_deletes || result_.options.filtered) &&
        !schema["properties"].contains(cdc_deleted_at)) {
      schema.at("properties").set(cdc_deleted_at, schema_of(ValueType::timestamp_tz));
    }
    return within_setting("", [&] { return Reshaper(std::move(shape), schema); });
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
    if (selection.columns) {
      selection.columns->insert(selection.columns->end(), needed.begin(), needed.end());
      selection.columns->push_back({std::string(cdc_deleted_at)});
    }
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
    options.hash_key_id = hash_key_id(context_.connection.hash_secret);
  }

  /// Without the fields that nothing needs, so that a database need not even read them.
  ConfiguredStream for_source() const {
    std::vector<FieldPath> needed = steps_.rows.fields();
    needed.insert(needed.end(), stream_.primary_key.begin(), stream_.primary_key.end());
    FieldSelection unread;
    for (const Field& child : record_.children) {
      const auto needs_it = [&](const FieldPath& path) { return is_within(path, {child.name}); };
      if (steps_.fields.withholds({child.name}) && std::ranges::none_of(needed, needs_it)) {
        unread.excluded.push_back({child.name});
      }
    }
    ConfiguredStream configured = result_;
    configured.stream.json_schema =
        FieldFilter(unread, "").filter_schema(result_.stream.json_schema);
    RowSelection& selection = configured.options.selection;
    if (steps_.rows.empty()) selection.limit = context_.run.limit;
    if (!context_.run.is_backfill()) return configured;
    // So that it neither resumes from the saved state nor moves it.
    configured.sync_mode = SyncMode::full_refresh;
    configured.destination_sync_mode = DestinationSyncMode::append;
    configured.options.lookback.clear();
    selection.field = dotted(result_.cursor);
    selection.from = context_.run.from;
    selection.to = context_.run.to;
    return configured;
  }

  ConfiguredStream for_destination() const {
    const FieldFilter& filter = steps_.fields;
    ConfiguredStream configured = result_;
    Stream& stream = configured.stream;
    stream.json_schema = steps_.shape.schema();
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
    configured.options.selection = {};
    configured.options.derivation = {declared_fields(record_, filter), steps_.shape.moved(),
                                     digests(), context_.run.limit.has_value()};
    use_stored_names(configured);
    return configured;
  }

  void use_stored_names(ConfiguredStream& configured) const {
    const auto move = [&](FieldPath& path) {
      const FieldPath stored = configured.options.derivation.stored_path(path);
      if (stored.empty() && !path.empty())
        refuse("'{}' is a key or cursor, so it cannot be flattened", dotted(path));
      path = stored;
    };
    move(configured.cursor);
    move(configured.stream.default_cursor);
    std::ranges::for_each(configured.primary_key, move);
    std::ranges::for_each(configured.stream.primary_key, move);
    std::ranges::for_each(configured.options.hashed, move);
  }

  std::map<std::string, std::string> digests() const {
    std::map<std::string, std::string> all;
    const auto add = [&](const char* setting, Json value) {
      if (value.members().empty() && value.text().empty()) return;
      const auto sort = [](Json& object) {
        std::ranges::sort(object.members(), {}, &Json::Member::first);
      };
      sort(value);
      for (Json::Member& member : value.members()) sort(member.second);
      all[setting] = md5_hex(value.is_string() ? std::string(trim(value.text())) : value.dump());
    };
    Json key_types = settings_.types;
    std::erase_if(key_types.members(), [&](const Json::Member& member) {
      return !keyed() || std::ranges::count(dotted_each(result_.primary_key), member.first) == 0;
    });
    add("types", key_types);
    // A full refresh reads every row again, so it may change the rest.
    if (!result_.incremental()) return all;
    add("sql", settings_.sql);
    add("where", settings_.where);
    add("filter", settings_.filter);
    // An append may mark each run's rows with another value.
    if (keyed()) add("add", settings_.add);
    return all;
  }

  RecordTransform::Steps steps_;
  std::set<FieldPath> undeclared_;  ///< Of the excluded and hashed fields.
};

}  // namespace

PlannedStream plan_transform(const StreamDraft& draft) { return TransformPlanner(draft).plan(); }

}  // namespace culvert::orchestrator
