#include "connectors/shared/load/load_plan.hpp"

#include <algorithm>

#include "connectors/shared/load/changed_fields.hpp"
#include "connectors/shared/load/mismatches.hpp"
#include "connectors/shared/load/user_objects.hpp"
#include "connectors/shared/normalize/layout_builder.hpp"

namespace culvert {
namespace {

constexpr std::string_view reset_or_rename =
    "Run `culvert reset` to empty its tables and load them again, or give it a new `table:`";

StoredStream stored_stream(const LoadPlan& plan) {
  using Rows = StoredStream::Rows;
  const std::optional<LoadSettings>& settings = plan.before.settings;
  if (!settings) return {.table_lost = plan.restarts};
  const Rows rows = settings->mode == LoadMode::replace ? Rows::overwritten : Rows::accumulated;
  return {rows, plan.restarts, settings->choice, settings};
}

std::string remedy_for(const LoadPlan& plan, const LoadSettings& settings, bool can_erase) {
  if (plan.before.connection.empty())
    return "They are from a connection that was removed. Drop its tables, or set another `table:`";
  if (plan.decision.needs_reread)
    return "Run `culvert sync --full-refresh` once, which keeps its history";
  if (settings.tables == TableSet::existing)
    return "Run `culvert reset`, which deletes all of the table's rows, or set another `table:`";
  const FieldChoice& stored = plan.before.settings->choice;
  for (const FieldPath& field : stored.fields) {
    const FieldPath in_source = stored.derivation.source_path(field);
    if (!can_erase || stored.withholds(in_source) || !settings.choice.withholds(in_source))
      continue;
    return fmt::format("{}. To keep its history, take the field out of it with {}", reset_or_rename,
                       command_for("erase", plan.id(), "--field", join(in_source, ".")));
  }
  return std::string(reset_or_rename);
}

void require_state_for_rows(const LoadPlan& plan, const LoadSettings& settings) {
  if (!plan.before.connection.empty() || !plan.keeps_rows() || !settings.incremental ||
      is_keyed(settings.mode))
    return;
  throw Error(ErrorKind::configuration,
              "'{}' has the rows of a connection that was removed, and without its state they "
              "would be appended again. Drop its tables, or set another `table:`",
              plan.before.target.label());
}

class Planner {
 public:
  Planner(const ConfiguredCatalog& catalog, Warehouse& warehouse,
          const std::vector<StreamLayout>& layouts)
      : catalog_(catalog), warehouse_(warehouse), database_(warehouse.dialect().traits()) {
    for (const StreamLayout& layout : layouts) {
      layouts_[layout.target] = &layout;
      for (const TableLayout& table : layout.tables) owners_[table.name] = &layout;
    }
  }

  std::vector<LoadPlan> plan() {
    std::vector<LoadPlan> plans;
    // Final tables claim their names first, so that a clash renames a child and never a stream.
    for (const ConfiguredStream& stream : catalog_.streams) {
      in_stream(stream.id(), [&] { plans.push_back(claim_target(stream)); });
    }
    std::size_t table_count = 0;
    for (LoadPlan& plan : plans) {
      if (!carries_records(catalog_.options.action)) break;
      in_stream(plan.id(), [&] { plan_sync(plan); });
      table_count += plan.after.tables.size();
      if (table_count > max_tables_per_run) {
        throw Error(ErrorKind::configuration,
                    "at stream '{}' the run passes the limit of {} tables. Set `nesting:` or "
                    "`tables: typed`, or divide the streams among runs with --stream",
                    plan.id().label(), max_tables_per_run);
      }
    }
    return plans;
  }

 private:
  struct Schema {
    NamePool ours;
    NamePool present;
  };

  Schema& schema(const std::string& name) {
    if (const auto found = schemas_.find(name); found != schemas_.end()) return found->second;
    Schema schema{NamePool(database_), NamePool(database_)};
    for (const std::string& relation : warehouse_.relation_names(name)) {
      schema.present.reserve(relation);
    }
    for (const auto& [table, owner] : owners_) {
      if (table.schema == name) schema.ours.reserve(table.name);
    }
    schema.ours.reserve(state_table_name);
    schema.ours.reserve(layout_table_name);
    return schemas_.emplace(name, std::move(schema)).first->second;
  }

  bool exists(const TableLayout& table) {
    return table.is_users ? warehouse_.user_tables().find(table.name).has_value()
                          : exists(table.name);
  }

  bool exists(const TableName& table) { return schema(table.schema).present.is_taken(table.name); }

  LoadPlan claim_target(const ConfiguredStream& stream) {
    if (std::string ignored; append_storable_text(ignored, stream.id().label())) {
      throw Error(ErrorKind::configuration,
                  "its name holds U+0000 or is not valid Unicode. Rename it in the source");
    }
    const TableName target = target_of(stream, warehouse_);
    // A stream that has been renamed is known under both names, and both can be reset.
    const bool syncing = carries_records(catalog_.options.action);
    if (const auto [other, is_new] = claimed_.emplace(target, stream.id()); !is_new && syncing) {
      throw Error(ErrorKind::configuration,
                  "it would share table '{}' with stream '{}'. Give one of them another `table:`",
                  target.label(), other->second.label());
    }
    LoadPlan plan{&stream, {catalog_.options.connection, stream.id(), target}};
    const TableName final_table{target.schema, shortened(target.name, database_.max_name_bytes)};
    const auto layout = layouts_.find(target);
    if (layout != layouts_.end() && !owns(stream, *layout->second)) {
      if (!syncing) return {&stream, plan.before, plan.before};
      if (has_tables(*layout->second)) throw taken_error(target, *layout->second);
    }
    if (layout != layouts_.end()) {
      plan.before = *layout->second;
      std::erase_if(plan.before.tables, [&](const TableLayout& t) { return !exists(t); });
    }
    if (!syncing && !plan.before.tables.empty() && plan.before.tables[0].is_users) {
      plan.user_table = {*warehouse_.user_tables().find(plan.before.tables[0].name)};
    }
    const auto owner = owners_.find(final_table);
    if (owner != owners_.end() && owner->second->target != target) {
      throw taken_error(final_table, *owner->second);
    }
    if (final_table.name == state_table_name || final_table.name == layout_table_name) {
      throw Error(ErrorKind::configuration, "table '{}' is Culvert's own. Set another `table:`",
                  final_table.label());
    }
    schema(target.schema).ours.reserve(final_table.name);
    plan.after = plan.before;
    return plan;
  }

  /// Dropping all of a stream's tables gives up their names. So does a reset, for a user's table.
  bool has_tables(const StreamLayout& layout) {
    return std::ranges::any_of(layout.tables, [&](const TableLayout& table) {
      return (layout.settings || !table.is_users) && exists(table);
    });
  }

  bool owns(const ConfiguredStream& stream, const StreamLayout& layout) const {
    if (layout.connection.empty()) return carries_records(catalog_.options.action);
    // Naming the table is consent: it is how a renamed stream, or the next file, carries on.
    return layout.connection == catalog_.options.connection &&
           (layout.stream == stream.id() ||
            (!stream.options.table.empty() && !stream.options.table_is_derived));
  }

  static Error taken_error(const TableName& table, const StreamLayout& owner) {
    return {
        ErrorKind::configuration,
        "table '{}' belongs to stream '{}' of connection '{}'. Set another `table:`. Only if "
        "this is the same job under a new name, name that connection in `renamed_from:`, and set "
        "`table:` if the stream differs",
        table.label(), owner.stream.label(), owner.connection};
  }

  void plan_sync(LoadPlan& plan) {
    const ConfiguredStream& stream = *plan.stream;
    const Field fields = parse_schema(stream.stream.json_schema);
    LoadSettings settings = LoadSettings::of(stream, fields);
    require_same_maker(plan, settings);
    plan.restarts = lost_final_table(plan);
    if (plan.before.tables.empty() || (plan.restarts && !outlives_final_table(plan.before))) {
      plan.before.settings.reset();
    }

    decide_on(plan, settings, catalog_.options, true);
    const TableName& target = plan.before.target;
    plan.after = {catalog_.options.connection, stream.id(), target, settings};
    if (settings.tables == TableSet::existing) {
      plan.user_table =
          plan_user_table(warehouse_.dialect(), find_user_table(warehouse_, stream, target), fields,
                          settings, plan.after.tables.emplace_back());
      if (settings.choice.derivation.is_sample &&
          has_rows(warehouse_, plan.user_table->table.name)) {
        throw Error(ErrorKind::configuration, "{}", partial_read_conflict);
      }
      return;
    }
    std::vector<TableLayout> stored =
        plan.keeps_rows() ? plan.before.tables : follow_changed_fields(warehouse_, plan);
    restore_names_of_missing_tables(target, stored);
    LayoutRequest request{database_,
                          target,
                          fields,
                          settings,
                          stream.options.nesting,
                          stored,
                          is_empty(plan, fields)};
    for (const auto& [table, column] : plan.doomed_columns)
      request.taken_columns.push_back(column.name);
    request.is_blank = [&](const TableLayout& table, const Column& column) {
      return is_blank(plan, table, column);
    };
    plan.after.tables = build_layout(request, schema(target.schema).ours);
    std::erase_if(plan.after.tables,
                  [&](const TableLayout& table) { return !table.in_use && !exists(table.name); });
    for (const TableLayout& table : plan.after.tables) check_table(plan, table);
    warn_of_mismatches(fields, plan);
  }

  /// A user's table is never altered, and Culvert's own are never taken for one.
  static void require_same_maker(const LoadPlan& plan, const LoadSettings& settings) {
    const bool wants_users = settings.tables == TableSet::existing;
    if (plan.before.tables.empty() || plan.before.tables[0].is_users == wants_users) return;
    throw Error(ErrorKind::configuration, "'{}' {}, or set another `table:`",
                plan.before.tables[0].name.label(),
                wants_users ? "was made by Culvert. Remove `tables: existing`"
                            : "is your own table. Set `tables: existing`");
  }

  /// A final table and its history share their columns.
  bool is_blank(const LoadPlan& plan, const TableLayout& table, const Column& column) {
    const Column any_other{.name = column.name, .type = {ValueType::json}};
    return std::ranges::none_of(plan.before.tables, [&](const TableLayout& other) {
      return other.path == table.path && other.column_named(column.name) != nullptr &&
             (has_values(warehouse_, other.name, column.name) ||
              !warehouse_.blockers(other.name, column, &any_other).empty());
    });
  }

  /// A keyed stream's first run may have had no rows, and so no true types for its key.
  bool is_empty(const LoadPlan& plan, const Field& fields) {
    if (!plan.before.settings) return true;
    const TableLayout* root = find_table(plan.before.tables, TableRole::final);
    const auto may_be_untyped = [&](const Column& column) {
      const Field* field = column.part == Part::field ? fields.find(column.field) : nullptr;
      return field != nullptr && column.type.kind == ValueType::text &&
             field->type != ValueType::text;
    };
    return is_keyed(plan.before.settings->mode) && root != nullptr &&
           std::ranges::any_of(root->columns, may_be_untyped) &&
           std::ranges::none_of(plan.before.tables, [&](const TableLayout& table) {
             return has_rows(warehouse_, table.name);
           });
  }

  /// History and appended raw records may be the only copy left, and bind the settings as before.
  static bool outlives_final_table(const StreamLayout& layout) {
    const LoadMode mode = layout.settings->mode;
    return (keeps_history(mode) && find_table(layout.tables, TableRole::history) != nullptr) ||
           (mode == LoadMode::append && find_table(layout.tables, TableRole::raw) != nullptr);
  }

  bool lost_final_table(const LoadPlan& plan) {
    const auto& settings = plan.before.settings;
    // A user's table that was made again is only empty. An append may be emptied on purpose.
    for (const TableLayout& table : plan.before.tables) {
      if (table.had_rows && settings && is_keyed(settings->mode) &&
          !has_rows(warehouse_, table.name))
        return true;
    }
    const bool raw_only = settings && settings->tables == TableSet::raw;
    return settings &&
           find_table(plan.before.tables, raw_only ? TableRole::raw : TableRole::final) == nullptr;
  }

  /// A dropped table comes back under its name. Its columns start afresh, unless history has them.
  void restore_names_of_missing_tables(const TableName& target, std::vector<TableLayout>& stored) {
    if (!layouts_.contains(target)) return;
    for (TableLayout table : layouts_.at(target)->tables) {
      if (exists(table.name) || table.role == TableRole::final) continue;
      table.columns.clear();
      stored.push_back(std::move(table));
    }
  }

  void check_table(LoadPlan& plan, const TableLayout& table) {
    // Throws for a type that the database does not have.
    warehouse_.dialect().column_definitions(table.columns);
    const TableLayout* before = find_table(plan.before.tables, table.role, table.path);
    if (before != nullptr) {
      check_alteration(warehouse_, *before, table, plan);
    } else if (exists(table.name)) {
      throw Error(ErrorKind::configuration,
                  "'{}' exists, and Culvert did not create it. Set another `table:`, or load into "
                  "another schema or database",
                  table.name.label());
    } else if (!plan.keeps_rows() || plan.restarts || table.role == TableRole::raw) {
      return;
    } else if (owners_.contains(table.name)) {
      throw Error(ErrorKind::configuration, "its table '{}' was dropped, and cannot be rebuilt. {}",
                  table.name.label(), reset_or_rename);
    } else if (table.role == TableRole::child) {
      plan.warn(
          WarningCode::new_child_table,
          fmt::format("its new table '{}' gets rows only for records that arrive or change from "
                      "now on. {} loads them all",
                      table.name.label(), command_for("reset", plan.id())));
    }
  }

  const ConfiguredCatalog& catalog_;
  Warehouse& warehouse_;
  const DatabaseTraits& database_;
  std::map<TableName, const StreamLayout*> layouts_;  ///< By target.
  std::map<TableName, const StreamLayout*> owners_;   ///< By table.
  std::map<TableName, StreamId> claimed_;
  std::map<std::string, Schema> schemas_;
};

}  // namespace

bool LoadPlan::mirrors_final(const TableLayout& table) const {
  switch (table.role) {
    case TableRole::raw: return table.in_use && settings().mode == LoadMode::upsert;
    case TableRole::history: return false;
    case TableRole::deleted: return table.in_use;
    default: return true;
  }
}

bool LoadPlan::is_merged(const TableLayout& table) const {
  return is_keyed(settings().mode) &&
         (mirrors_final(table) || (table.role == TableRole::history && table.in_use));
}

void LoadPlan::note_commit() {
  before = after;
  decision = {};
  restarts = restarts_all = false;
  doomed_columns.clear();
}

void decide_on(LoadPlan& plan, LoadSettings& settings, const RunOptions& run, bool can_erase) {
  const ConfiguredStream& stream = *plan.stream;
  const bool culvert_runs = stream.options.state_version.has_value();
  plan.decision = decide(stored_stream(plan), {settings, stream.truncates(), culvert_runs,
                                               run.ignore_state, stream.options.partial});
  const std::string& conflict = plan.decision.conflict;
  if (conflict == partial_read_conflict) throw Error(ErrorKind::configuration, "{}", conflict);
  if (plan.decision.action == Decision::Action::refuse) {
    throw Error(ErrorKind::configuration, "{}, which does not suit the rows already loaded. {}",
                conflict, remedy_for(plan, settings, can_erase));
  }
  require_state_for_rows(plan, settings);
  if (!conflict.empty()) {
    plan.warn(WarningCode::old_values_kept, conflict +
                                                ", but the rows already loaded stay as they are. " +
                                                command_for("reset", plan.id()) + " removes them");
  }

  if (plan.keeps_rows()) {
    const std::set<FieldPath>& stored_fields = plan.before.settings->choice.fields;
    settings.choice.fields.insert(stored_fields.begin(), stored_fields.end());
  }
}

void in_stream(const StreamId& stream, const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    throw error.within("stream '" + stream.label() + "'");
  }
}

TableName target_of(const ConfiguredStream& stream, const Warehouse& warehouse) {
  const DatabaseTraits& database = warehouse.dialect().traits();
  const std::string& table = stream.options.table;
  TableName target{home_schema(warehouse),
                   table_name_for(table.empty() ? stream.id().name : table, database)};
  std::string schema = stream.options.schema;
  if (schema.empty() && warehouse.configured_schema().empty()) schema = stream.id().space;
  if (!target.schema.empty() && !schema.empty()) {
    target.schema = shortened(table_name_for(schema, database), database.max_name_bytes);
  }
  // With "_": a stream named "sqlite" would give its children the prefix.
  const std::string& reserved = database.reserved_table_prefix;
  if (!reserved.empty() && (target.name + "_").starts_with(reserved)) target.name.insert(0, "_");
  return target;
}

std::vector<LoadPlan> plan_streams(const ConfiguredCatalog& catalog, Warehouse& warehouse,
                                   Ledger& ledger) {
  const std::vector<StreamLayout> layouts = ledger.read_layouts();
  std::vector<LoadPlan> plans = Planner(catalog, warehouse, layouts).plan();
  require_no_cascade(warehouse, plans, catalog.options.action);
  return plans;
}

}  // namespace culvert
