#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/shared/load/warehouse.hpp"
#include "protocol/load_settings.hpp"
#include "protocol/state.hpp"

namespace culvert {

/// Of the rows of both tables, and of the names, types and hashes in the tables they describe.
/// Version 2 adds logical types and pending changes to a layout, and version 3 users' tables, soft
/// deletes, filters and renames. Each marks just the rows with those.
inline constexpr int ledger_format_version = 3;
inline constexpr std::string_view state_table_name = "_airbyte_state";
inline constexpr std::string_view layout_table_name = "_airbyte_layout";

/// A row of `_airbyte_state`. The one without a stream holds what all streams share; one without a
/// target is for a stream that the source tracks but does not send.
struct StateRow {
  StreamId stream;
  std::string target;  ///< State belongs to a table: under a new `table:`, a stream starts afresh.
  StateKind kind = StateKind::stream;
  Json state;
  std::int64_t version = 0;  ///< Rises with every commit; 0 until the first.
  std::string run_id;
  std::string last_ab_id;
  bool left_behind = false;  ///< The shared state has moved on in a run without this stream.
};

/// The rows of `_airbyte_layout` for one stream's tables.
struct StreamLayout {
  std::string connection;  ///< Empty after `culvert remove`: any connection may take the tables.
  StreamId stream;
  TableName target;
  std::optional<LoadSettings> settings;  ///< Absent while no rows are loaded.
  std::vector<TableLayout> tables;
};

/// A table that is about to be created or altered, in a database whose DDL commits by itself. If
/// the run dies, the table itself tells the next one which layout is true.
struct PendingChange {
  std::optional<TableLayout> before;  ///< Empty if the table is new.
  /// What TableFacts says now of each column whose SQL type will change.
  Json old_types = Json::object();
};

class StateStore {
 public:
  virtual ~StateStore() = default;
  /// Stores `row` as the version after `row.version`. If the stored version is another, this run is
  /// stale, and it or the commit throws stale_run_error().
  virtual void advance_state(const StateRow& row) = 0;
};

Error stale_run_error(const std::string& connection);

/// Culvert's own two tables in a destination.
class Ledger final : public StateStore {
 public:
  /// Throws a configuration Error if another tool has tables of the same names.
  /// While the connection has no state, the rows of the one that it was renamed from read as its
  /// own.
  Ledger(Warehouse& warehouse, const RunOptions& run);

  /// Creates the tables and `schemas` if they are missing, even while other runs do the same.
  void create(std::set<std::string> schemas);

  /// Before any other change: puts those rows under the connection's name.
  void complete_renaming();

  /// Of this connection.
  std::vector<StateRow> read_state();
  /// Of all connections.
  std::vector<StreamLayout> read_layouts();

  void advance_state(const StateRow& row) override;
  /// The same, for a commit that changes rows and leaves the state as it is.
  void fence(StateRow row, const std::string& run_id, const std::string& last_ab_id = "");
  /// Clears the state of every stream that has been loaded into `target`, but for `spared`.
  void forget_state(const TableName& target, const StreamId& spared);
  void forget_shared_state();
  /// Deletes all of the connection's state.
  void delete_state();
  /// Replaces the stream's rows. `pending` is by the names of its tables.
  void write_layout(const StreamLayout& layout,
                    const std::map<std::string, PendingChange>& pending = {});

 private:
  bool has_table(std::string_view name);
  std::optional<TableLayout> true_layout(const Json& definition);

  Warehouse& warehouse_;
  std::string connection_;
  std::string former_name_;  ///< The same, unless a renaming is yet to be completed.
  std::string state_table_;
  std::string layout_table_;
  bool has_state_;
  bool has_layout_;
};

/// The layouts without the tables that users have dropped.
std::vector<StreamLayout> without_dropped_tables(std::vector<StreamLayout> layouts,
                                                 Warehouse& warehouse);

}  // namespace culvert
