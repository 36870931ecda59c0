#include "connectors/lake/destination/plan.hpp"

#include <algorithm>

#include "connectors/lake/names.hpp"
#include "connectors/lake/parquet/parquet_writer.hpp"
#include "connectors/shared/normalize/column_types.hpp"
#include "protocol/text.hpp"

namespace culvert::lake {
namespace {

void require_supported_mode(const ConfiguredStream& stream, const Target& target) {
  if (is_keyed(stream.load_mode())) {
    throw Error(ErrorKind::configuration,
                "a lake cannot replace rows by key. Use `write: append`, a full refresh with "
                "overwrite, or a database");
  }
  if (target.is_one_file() && (stream.incremental() || stream.load_mode() != LoadMode::replace)) {
    throw Error(
        ErrorKind::configuration,
        "{} is one file, which can only be overwritten by a full refresh. Name a folder, as "
        "lake:PATH does",
        target.path);
  }
}

/// The stored columns stay and only widen, so that all of a folder's files can be read together.
TableLayout table_for(const LoadPlan& plan, const Field& schema, const Target& target) {
  TableLayout table{.name = plan.after.target, .in_use = true};
  if (plan.keeps_rows()) table.columns = plan.before.tables.at(0).columns;
  std::erase_if(table.columns, [](const Column& column) { return column.part != Part::field; });
  for (const Field& field : schema.children) {
    auto column = std::ranges::find(table.columns, FieldPath{field.name}, &Column::field);
    if (column == table.columns.end()) {
      column = table.columns.insert(column, {.field = {field.name}});
      append_storable_text(column->name, field.name);
      assign_type(*column, field, parquet_traits());
    } else if (!field.unobserved) {
      widen_type(*column, field, parquet_traits());
    }
    column->container = field.container;
  }
  if (table.columns.empty() && (target.is_parquet || !is_json(target.text.format))) {
    throw Error(ErrorKind::configuration,
                "its schema declares no fields to make columns of. Set `format: jsonl`");
  }
  if (!target.is_parquet) return table;
  Column meta = Column::own(Part::meta);
  while (table.column_named(meta.name) != nullptr) meta.name += '_';
  table.columns.push_back(std::move(meta));
  return table;
}

class Planner {
 public:
  Planner(const ConfiguredCatalog& catalog, const Target& target, const Manifest& manifest,
          const Store& store)
      : run_(catalog.options), target_(target), manifest_(manifest), store_(store) {}

  LoadPlan plan(const ConfiguredStream& stream) {
    const std::string name = file::stem_for(stream);
    LoadPlan plan{&stream, {run_.connection, stream.id(), {"", name}}};
    plan.after = plan.before;
    const auto found = manifest_.folders.find(name);
    const Folder* const folder = found == manifest_.folders.end() ? nullptr : &found->second;
    const bool is_ours = folder != nullptr && owns(stream, folder->layout);
    if (is_ours) plan.before = folder->layout;
    if (run_.action != RunAction::sync) return plan;

    require_supported_mode(stream, target_);
    claim(name, stream.id());
    if (folder != nullptr && !is_ours && folder->layout.settings &&
        !has_lost_parts(plan, *folder)) {
      throw Error(
          ErrorKind::configuration,
          "{}{} belongs to stream '{}' of connection '{}'. Set another `table:` or `path`. Only "
          "if this is the same job under a new name, name that connection in `renamed_from:`",
          target_.path, name, folder->layout.stream.label(), folder->layout.connection);
    }
    if (is_ours && stream.load_mode() == LoadMode::append && has_lost_parts(plan, *folder))
      restart(plan);
    const Field schema = parse_schema(stream.stream.json_schema);
    LoadSettings settings = LoadSettings::of(stream, schema);
    settings.tables = TableSet::typed;
    decide_on(plan, settings, run_, false);
    plan.after.settings = std::move(settings);
    plan.after.tables = {table_for(plan, schema, target_)};
    require_simple_keys(plan);
    if (plan.keeps_rows()) {
      require_same_shape(plan, *folder);
    } else if (!target_.is_one_file()) {
      notice_other_files(plan);
    }
    return plan;
  }

 private:
  bool owns(const ConfiguredStream& stream, const StreamLayout& layout) const {
    if (layout.connection.empty()) return run_.action == RunAction::sync;
    // Naming the folder is consent: it is how a renamed stream, or the next file, carries on.
    return layout.connection == run_.connection &&
           (layout.stream == stream.id() ||
            (!stream.options.table.empty() && !stream.options.table_is_derived));
  }

  void claim(const std::string& name, const StreamId& stream) {
    if (name + "/" == own_folder || name.find('=') != std::string::npos || !is_valid_utf8(name)) {
      throw Error(ErrorKind::configuration, "its folder cannot be named '{}'. Set `table:`", name);
    }
    // Some file systems ignore case.
    if (const auto [owner, is_new] = claimed_.emplace(ascii_lower(name), stream); !is_new) {
      throw Error(
          ErrorKind::configuration,
          "it would share the folder {} with stream '{}'. Give one of them another `table:`", name,
          owner->second.label());
    }
  }

  std::string path_of(const LoadPlan& plan) const { return target_.path + folder_name(plan) + "/"; }

  /// Deleting all of a stream's files is like dropping its table.
  bool has_lost_parts(const LoadPlan& plan, const Folder& folder) const {
    const auto is_waiting = [&](const auto& entry) {
      return entry.first.starts_with(folder_name(plan) + "/");
    };
    if (folder.parts.empty() || std::ranges::any_of(manifest_.unpublished, is_waiting))
      return false;
    const auto newest =
        std::ranges::max_element(folder.parts, {}, [](auto& p) { return p.second; });
    if (store_.find(path_of(plan) + newest->first)) return false;
    return std::ranges::none_of(
        store_.list(path_of(plan), Store::any_depth),
        [&](const Object& object) { return folder.parts.contains(object.name); });
  }

  void restart(LoadPlan& plan) const {
    plan.restarts = true;
    plan.before.settings.reset();
    if (!plan.stream->incremental()) return;
    plan.warn(
        WarningCode::read_restarted,
        fmt::format("all its files in {} are gone, so it is read from the start", path_of(plan)));
  }

  void notice_other_files(LoadPlan& plan) const {
    for (const Object& object : store_.list(path_of(plan), Store::any_depth)) {
      const std::string part = folder_name(plan) + "/" + object.name;
      if (!object.name.ends_with("." + target_.extension()) || !is_match(object.name, "**") ||
          manifest_.has_part(part) || manifest_.retired.contains(part))
        continue;
      return plan.warn(
          WarningCode::stale_rows,
          fmt::format("{}{} is in its folder, and not in the lake's manifest. It stays, "
                      "and a reader of the folder gets its rows too. Move it away",
                      path_of(plan), object.name));
    }
  }

  void require_simple_keys(const LoadPlan& plan) const {
    for (const std::string& key : target_.partition_by) {
      const Column* const column = plan.after.tables[0].column_named(key);
      if (column == nullptr || column->type.kind != ValueType::json) continue;
      throw Error(ErrorKind::configuration,
                  "'{}' in `partition_by` is JSON, which cannot name a folder. Choose another "
                  "field, or give this one a type in `types`",
                  key);
    }
  }

  void require_same_shape(const LoadPlan& plan, const Folder& folder) const {
    const std::vector<std::string> keys = partition_keys(plan, target_);
    if (!folder.parts.empty() && folder.delimiter != target_.delimiter())
      throw Error(ErrorKind::configuration, "its files have another `delimiter`. Put that back");
    if (folder.parts.empty() ||
        (folder.format == target_.extension() && folder.partition_by == keys))
      return;
    throw Error(ErrorKind::configuration,
                "its files are {} by [{}], and new ones that are {} by [{}] could not be read with "
                "them. Put `format` and `partition_by` back, set another `table:`, or run {}",
                folder.format, join(folder.partition_by, ", "), target_.extension(),
                join(keys, ", "), command_for("reset", plan.id()));
  }

  const RunOptions& run_;
  const Target& target_;
  const Manifest& manifest_;
  const Store& store_;
  std::map<std::string, StreamId> claimed_;
};

/// A run of some streams may lack a key that the lake's others have.
void require_known_keys(const std::vector<LoadPlan>& plans, const Target& target,
                        const Manifest& manifest) {
  std::set<std::string> known{std::string(run_date)};
  for (const auto& [name, folder] : manifest.folders)
    known.insert(folder.partition_by.begin(), folder.partition_by.end());
  for (const LoadPlan& plan : plans) {
    for (const Column& column : plan.after.tables.at(0).columns) known.insert(column.name);
  }
  for (const std::string& key : target.partition_by) {
    if (known.contains(key)) continue;
    throw Error(ErrorKind::configuration, "`partition_by` names '{}', which no stream has.{}", key,
                did_you_mean(key, {known.begin(), known.end()}));
  }
}

}  // namespace

std::vector<LoadPlan> plan_folders(const ConfiguredCatalog& catalog, const Target& target,
                                   const Manifest& manifest, const Store& store) {
  const bool syncs = catalog.options.action == RunAction::sync;
  if (syncs && target.is_one_file() && catalog.streams.size() > 1) {
    throw Error(ErrorKind::configuration,
                "{} can hold one stream, and there are {}. Choose one with --stream, or name a "
                "folder, as lake:PATH does",
                target.path, catalog.streams.size());
  }
  Planner planner(catalog, target, manifest, store);
  std::vector<LoadPlan> plans;
  for (const ConfiguredStream& stream : catalog.streams)
    in_stream(stream.id(), [&] { plans.push_back(planner.plan(stream)); });
  if (syncs && !plans.empty()) require_known_keys(plans, target, manifest);
  return plans;
}

std::vector<std::string> partition_keys(const LoadPlan& plan, const Target& target) {
  std::vector<std::string> keys = target.partition_by;
  std::erase_if(keys, [&](const std::string& key) {
    return key != run_date && plan.after.tables.at(0).column_named(key) == nullptr;
  });
  return keys;
}

}  // namespace culvert::lake
