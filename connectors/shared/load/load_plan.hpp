#pragma once

#include <map>
#include <string>
#include <vector>

#include "connectors/shared/load/ledger.hpp"
#include "connectors/shared/load/user_table_plan.hpp"
#include "connectors/shared/normalize/names.hpp"
#include "protocol/catalog.hpp"
#include "protocol/decision.hpp"

namespace culvert {

/// Each takes a lock in the final transaction, and a buffer while rows arrive.
inline constexpr std::size_t max_tables_per_run = 10'000;

/// What a run will do to one stream's tables.
struct LoadPlan {
  const ConfiguredStream* stream = nullptr;
  StreamLayout before;  ///< Just the tables that exist.
  StreamLayout after;
  Decision decision;
  bool restarts = false;  ///< The final table was dropped, so the stream is read from the start.
  bool restarts_all = false;  ///< And the state that it shares with others goes too.
  /// Columns of fields that are now excluded, by table name. They go with the stored rows.
  std::multimap<std::string, Column> doomed_columns;
  std::vector<Warning> warnings;
  /// Of a keyed stream, found out just before each commit: no stored row will stay.
  bool starts_empty = false;
  std::optional<UserTablePlan> user_table;  ///< Under `tables: existing`.

  const StreamId& id() const { return stream->id(); }
  const LoadSettings& settings() const { return *after.settings; }
  void warn(WarningCode code, std::string_view text) {
    warnings.push_back(Warning::about(id(), code, text));
  }
  bool replaces() const { return decision.replaces_rows(); }
  /// Whether the tables hold rows that will stay.
  bool keeps_rows() const { return before.settings && !replaces(); }
  /// In a keyed mode: whether the table holds just the records of the final table.
  bool mirrors_final(const TableLayout& table) const;
  /// Whether the stream is keyed, and a merge decides which rows the table gets.
  bool is_merged(const TableLayout& table) const;
  /// Makes this the plan for the run's next commit.
  void note_commit();
};

/// Sets the plan's decision from `before` and `restarts`, or throws a configuration Error. If the
/// stored rows stay, `settings` gets their fields too.
void decide_on(LoadPlan& plan, LoadSettings& settings, const RunOptions& run, bool can_erase);

/// Runs `step`, and names the stream in any Error of it.
void in_stream(const StreamId& stream, const std::function<void()>& step);

/// The name of the stream's final table, before any shortening. It identifies the stream's tables.
TableName target_of(const ConfiguredStream& stream, const Warehouse& warehouse);

/// Plans every stream of the catalog, and changes nothing. Throws a configuration Error for
/// anything that would harm stored rows or another owner's tables.
std::vector<LoadPlan> plan_streams(const ConfiguredCatalog& catalog, Warehouse& warehouse,
                                   Ledger& ledger);

}  // namespace culvert
