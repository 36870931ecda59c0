// What a lake holds: its committed files, and the state that they match. Pure.

#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "connectors/shared/load/ledger.hpp"

namespace culvert::lake {

/// Of all that Culvert keeps for itself in a lake.
inline constexpr std::string_view own_folder = "_culvert/";
inline constexpr std::string_view staging_folder = "_culvert/staging/";

/// One stream's folder.
struct Folder {
  StreamLayout layout;  ///< Its `target` is the folder's name. A removed connection leaves no name.
  std::string format;   ///< The extension of its parts, without the dot.
  std::string delimiter;  ///< Of CSV, unless it is the usual one.
  std::vector<std::string> partition_by;
  std::int64_t version = 0;  ///< Rises with every commit.
  std::string commit;        ///< The id of the last.
  /// By their paths in the folder, each with the time of its commit in milliseconds.
  std::map<std::string, std::int64_t> parts;
};

/// Paths are below the lake's own, unless stated.
struct Manifest {
  std::map<std::string, Folder> folders;
  std::map<std::string, std::vector<StateRow>> states;  ///< By connection, the oldest row first.
  /// The committed parts that may not be in place yet, and where each is until then.
  std::map<std::string, std::string> unpublished;
  std::set<std::string> retired;     ///< Parts that have been replaced, and may still exist.
  std::vector<std::string> changes;  ///< The ids of the latest.

  bool is_settled() const { return unpublished.empty() && retired.empty(); }
  bool has_part(const std::string& path) const;
  void retire_parts(const std::string& folder);
  /// Gives `to` all that `from` has, unless it has state of its own.
  void rename_connection(const std::string& from, const std::string& to);
  /// Returns false unless `row` follows the stored one.
  bool advance_state(const std::string& connection, const StateRow& row);

  /// Throws a configuration Error for a damaged one, or that of a later release.
  static Manifest parse(std::string_view text);
  std::string dump() const;
};

/// Where a part waits for the commit that gives its folder this version.
std::string staged_path(const std::string& folder, std::int64_t version, const std::string& name);

/// Those of the files in staging_folder that no run can commit any more, as paths.
std::vector<std::string> dead_staging(const Manifest& manifest,
                                      const std::vector<std::string>& names);

}  // namespace culvert::lake
