#include "connectors/shared/load/erase/erase_run.hpp"

#include <algorithm>

#include "connectors/shared/load/erase/field_erasure.hpp"
#include "connectors/shared/load/erase/record_erasure.hpp"
#include "connectors/shared/load/migrator.hpp"
#include "protocol/decimal.hpp"

namespace culvert {
namespace {

/// Locks the tables of the connection's streams that are `wanted`, and returns their layouts.
std::vector<StreamLayout> lock_streams(Warehouse& warehouse, Ledger& ledger,
                                       const RunOptions& options,
                                       const std::function<bool(const StreamId&)>& wanted) {
  const auto read = [&] {
    std::vector<StreamLayout> layouts = ledger.read_layouts();
    std::erase_if(layouts, [&](const StreamLayout& layout) {
      return layout.connection != options.connection || !wanted(layout.stream);
    });
    return layouts;
  };
  std::vector<TableName> targets;
  for (const StreamLayout& layout : read()) targets.push_back(layout.target);
  if (targets.empty()) return {};
  warehouse.lock(targets, options.run_id);

  std::vector<StreamLayout> layouts = read();
  if (!std::ranges::equal(layouts, targets, {}, &StreamLayout::target)) {
    throw Error(ErrorKind::transient,
                "another run changed the connection's tables. Run this again");
  }
  return layouts;
}

void require_erasable(Warehouse& warehouse, const StreamLayout& layout) {
  for (const TableLayout& table : layout.tables) {
    if (!table.is_users) continue;
    throw Error(
        ErrorKind::configuration,
        "'{}' is your own table, and Culvert keeps no other copy of its rows. Erase them there",
        table.name.label());
  }
  warehouse.allow_changes(layout.tables);
}

/// `layouts` are one stream's.
void require_stored_fields(const std::vector<StreamLayout>& layouts, const Erasure& erasure) {
  for (const Erasure::Condition& condition : erasure.where) {
    const auto may_hold_it = [&](const StreamLayout& layout) {
      const FieldChoice& choice = layout.settings->choice;
      return std::ranges::none_of(choice.paths_named(condition.field),
                                  [&](const FieldPath& path) { return choice.withholds(path); });
    };
    if (std::ranges::any_of(layouts, may_hold_it)) continue;
    throw Error(ErrorKind::configuration,
                "'{}' is excluded, so no row holds it. Name the records by another field",
                condition.field);
  }
}

/// Only once nothing has matched, because raw records may hold fields that were never declared.
void require_known_fields(const StreamLayout& layout, const Erasure& erasure) {
  std::vector<std::string> names;
  const FieldChoice& choice = layout.settings->choice;
  for (const FieldPath& field : choice.fields)
    names.push_back(join(choice.derivation.source_path(field), "."));
  for (const Erasure::Condition& condition : erasure.where) {
    if (names.empty() || std::ranges::count(names, condition.field) > 0) continue;
    throw Error(ErrorKind::configuration, "it has no field '{}'.{}", condition.field,
                did_you_mean(condition.field, names));
  }
}

bool holds(const Json& json, const std::set<std::string>& values) {
  return (!json.text().empty() && values.contains(json.text())) ||
         std::ranges::any_of(json.items(), [&](const Json& item) { return holds(item, values); }) ||
         std::ranges::any_of(json.members(),
                             [&](const auto& member) { return holds(member.second, values); });
}

class EraseRun {
 public:
  EraseRun(Warehouse& warehouse, const ConfiguredCatalog& catalog, Emitter& out)
      : warehouse_(warehouse),
        catalog_(catalog),
        options_(catalog.options),
        out_(out),
        ledger_(warehouse, options_) {}

  void run(const CommitResolver& resolve) {
    layouts_ = lock_streams(warehouse_, ledger_, options_, [&](const StreamId& stream) {
      return catalog_.find(stream) != nullptr;
    });
    std::erase_if(layouts_, [](const StreamLayout& layout) { return !layout.settings; });
    if (layouts_.empty()) return;
    ledger_.create({});
    if (!options_.dry_run) ledger_.complete_renaming();
    // A killed run's staging holds rows too.
    if (!options_.dry_run) warehouse_.remove_dead_staging();
    std::vector<StreamLayout> present = without_dropped_tables(layouts_, warehouse_);
    for (StreamLayout& layout : present) {
      in_stream(layout.stream, [&] { require_erasable(warehouse_, layout); });
      // A layout leaves out what follows from a native type, and a load would have added it.
      if (const auto& adjust = warehouse_.dialect().traits().adjust_fields) {
        for (TableLayout& table : layout.tables) adjust(table.columns);
      }
    }

    Transaction transaction(warehouse_);
    warehouse_.announce_commit(options_.run_id);
    fence_streams();
    if (options_.erasure.fields.empty()) {
      for (const ConfiguredStream& stream : catalog_.streams)
        in_stream(stream.id(), [&] { remove_records(stream.id(), present); });
    } else {
      for (std::size_t i = 0; i < present.size(); ++i)
        in_stream(present[i].stream, [&] { remove_fields(present[i], layouts_[i]); });
    }
    if (std::ranges::count(effects_, 0, &TableEffect::rows) == std::ssize(effects_))
      in_stream(layouts_[0].stream, [&] { require_known_fields(layouts_[0], options_.erasure); });
    for (const TableEffect& effect : effects_) out_.send(effect.to_message());
    if (options_.dry_run) return;

    commit_or_resolve(transaction, resolve, options_.run_id);
    for (const auto& [table, column] : emptied_columns_)
      drop_empty_column(warehouse_, table, column);
  }

 private:
  void fence_streams() {
    states_ = ledger_.read_state();
    std::erase_if(states_, [&](const StateRow& row) {
      return row.target.empty() || catalog_.find(row.stream) == nullptr;
    });
    if (options_.dry_run) return;
    for (const StateRow& row : states_) ledger_.fence(row, options_.run_id);
  }

  void remove_records(const StreamId& stream, std::vector<StreamLayout> layouts) {
    std::erase_if(layouts, [&](const StreamLayout& layout) { return layout.stream != stream; });
    if (layouts.empty()) return;
    require_stored_fields(layouts, options_.erasure);
    ErasedRecords erased = erase_records(warehouse_, layouts, options_.erasure);
    std::ranges::move(erased.effects, std::back_inserter(effects_));
    warn_of_state(layouts, std::move(erased.cursors));
  }

  /// A state is the source's own, so we cannot edit it.
  void warn_of_state(const std::vector<StreamLayout>& layouts, std::set<std::string> values) {
    for (const Erasure::Condition& condition : options_.erasure.where) {
      const auto is_cursor = [&](const StreamLayout& layout) {
        const LoadSettings& settings = *layout.settings;
        return join(settings.choice.derivation.source_path(settings.cursor), ".") ==
               condition.field;
      };
      // A state has many numbers of its own, which equal a short value by chance.
      if (!is_json_number(condition.value) || std::ranges::any_of(layouts, is_cursor))
        values.insert(condition.value);
    }
    for (const StateRow& row : states_) {
      if (row.stream != layouts[0].stream || !holds(row.state, values)) continue;
      out_.warn(Warning::about(row.stream, WarningCode::erasure_incomplete,
                               "its saved state holds an erased value until the source moves on. "
                               "`culvert state show` prints it"));
    }
  }

  /// `recorded` also has the tables that were dropped, which the next sync must still miss.
  void remove_fields(StreamLayout& present, StreamLayout& recorded) {
    FieldErasureResult result = erase_fields(warehouse_, present, options_.erasure.fields);
    std::ranges::move(result.effects, std::back_inserter(effects_));
    emptied_columns_.merge(result.emptied_columns);
    recorded.settings = present.settings;
    for (const TableLayout& table : present.tables)
      *std::ranges::find(recorded.tables, table.name, &TableLayout::name) = table;
    ledger_.write_layout(recorded);

    if (result.doubtful_hashes == 0 || !keeps_history(present.settings->mode)) return;
    out_.warn(Warning::about(
        present.stream, WarningCode::rows_may_repeat,
        fmt::format("in {} of its rows the stored values do not give the stored hash, as after "
                    "a change of type or an edit. Reading such a row again may add one version",
                    result.doubtful_hashes)));
  }

  Warehouse& warehouse_;
  const ConfiguredCatalog& catalog_;
  const RunOptions& options_;
  Emitter& out_;
  Ledger ledger_;
  std::vector<StreamLayout> layouts_;
  std::vector<StateRow> states_;
  std::vector<TableEffect> effects_;
  std::multimap<TableName, std::string> emptied_columns_;
};

}  // namespace

void run_erasure(Warehouse& warehouse, const ConfiguredCatalog& catalog,
                 const CommitResolver& resolve, Emitter& out) {
  EraseRun(warehouse, catalog, out).run(resolve);
}

void run_removal(Warehouse& warehouse, const RunOptions& options, Emitter& out) {
  Ledger ledger(warehouse, options);
  std::vector<StreamLayout> layouts =
      lock_streams(warehouse, ledger, options, [](const StreamId&) { return true; });
  std::vector<std::string> drops;
  for (const StreamLayout& layout : without_dropped_tables(layouts, warehouse)) {
    for (const TableLayout& table : layout.tables) {
      const bool dropped = options.drop_tables && !table.is_users;
      out.send(TableEffect{layout.stream, table.name.label(), 0, dropped}.to_message());
      if (dropped) drops.push_back("DROP TABLE " + warehouse.dialect().table(table.name));
    }
  }
  if (options.dry_run) return;

  ledger.complete_renaming();
  if (!layouts.empty())
    try_to("drop the staging tables of earlier runs", [&] { warehouse.remove_dead_staging(); });
  // Where DDL commits by itself the tables go first, so that a second attempt still knows of them.
  std::optional<Transaction> transaction;
  if (warehouse.dialect().sql_traits().transactional_ddl) transaction.emplace(warehouse);
  for (const std::string& drop : drops) warehouse.alter(drop);
  if (!transaction) transaction.emplace(warehouse);
  ledger.delete_state();
  for (StreamLayout& layout : layouts) {
    layout.connection.clear();
    std::erase_if(layout.tables,
                  [&](const TableLayout& table) { return options.drop_tables || table.is_users; });
    ledger.write_layout(layout);
  }
  transaction->commit();
}

}  // namespace culvert
