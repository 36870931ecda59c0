#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "orchestrator/store/home.hpp"
#include "protocol/json.hpp"
#include "protocol/state.hpp"
#include "support/sqlite.hpp"

namespace culvert::orchestrator {

/// One connection's use of one connector.
struct StoreKey {
  std::string connection;
  std::string connector;
};

struct PastRun {
  std::int64_t id = 0;
  std::string command;
  std::int64_t started_at_millis = 0;
  std::optional<std::int64_t> duration_millis;  ///< Empty while it runs, or if it was killed.
  Json report;

  std::int64_t ended_at_millis() const { return started_at_millis + duration_millis.value_or(0); }
};

/// How a stream last reached a destination that holds no state.
struct WrittenStream {
  std::int64_t generation = 0;
  std::string table;
  bool overwritten = false;  ///< It holds one full read, which matches no state.
  bool has_rows = false;
  bool unsettled = false;  ///< A run that did not finish may have added rows beyond the state.
  Json fields;             ///< The FieldChoice of its rows; null if that is not known.
};

using WrittenStreams = std::map<StreamId, WrittenStream>;

/// A setting that a connector changed.
struct RotatedSetting {
  std::string name;
  std::string replaces;  ///< A digest of the value that the user had configured.
  Json value;
};

/// The SQLite file in Culvert's home. Several processes may use it at once.
class Store {
 public:
  /// Throws a configuration Error if a newer Culvert wrote it. Until the renamed connection has
  /// anything of its own it reads what the old name has, and its first begin_run() takes that over.
  explicit Store(const std::string& path, Renaming renaming = {});

  /// `announce` gets the run's id before any other process can see the run.
  std::int64_t begin_run(const std::string& connection, const std::string& command,
                         const std::function<void(std::int64_t)>& announce);
  /// A second call replaces only the report.
  void end_run(std::int64_t id, const Json& report);
  void delete_run(std::int64_t id);
  /// Newest first.
  std::vector<PastRun> runs(const std::string& connection, std::int64_t limit);
  /// The sync or removal that ended last.
  std::optional<PastRun> last_ended_run(const std::string& connection);
  std::optional<PastRun> last_successful_sync(const std::string& connection);
  std::vector<PastRun> unfinished_syncs(const std::string& connection);
  /// Deletes all that the connection has, but for its runs.
  void forget(const std::string& connection);

  SavedState state(const StoreKey& key);
  /// Reads, changes and writes in one transaction, because other streams may be running.
  void change_state(const StoreKey& key, const std::function<void(SavedState&)>& change);
  /// Whether the connection has state for any other destination.
  bool has_other_state(const StoreKey& key);

  WrittenStreams written_streams(const StoreKey& key);
  void save_written_streams(const StoreKey& key, const WrittenStreams& streams);

  std::vector<RotatedSetting> rotated_settings(const StoreKey& key);
  void save_rotated_settings(const StoreKey& key, const std::vector<RotatedSetting>& settings);

 private:
  void in_transaction(const std::function<void()>& work);
  std::string stored_name(const std::string& connection) const {
    return !renaming_.from.empty() && connection == renaming_.to ? renaming_.from : connection;
  }
  std::vector<PastRun> runs_where(const std::string& connection, std::string_view clauses);

  SqliteDatabase database_;
  Renaming renaming_;  ///< Empty unless it is yet to be completed.
};

}  // namespace culvert::orchestrator
