#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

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
  /// Throws a configuration Error if a newer Culvert wrote it.
  explicit Store(const std::string& path);

  std::int64_t begin_run(const std::string& connection, const std::string& command);
  void end_run(std::int64_t id, const Json& report);
  /// Newest first.
  std::vector<PastRun> runs(const std::string& connection, std::int64_t limit);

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

  SqliteDatabase database_;
};

}  // namespace culvert::orchestrator
