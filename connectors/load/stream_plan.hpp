#pragma once

#include <map>
#include <string>
#include <vector>

#include "connectors/load/ledger.hpp"
#include "connectors/normalize/names.hpp"
#include "protocol/catalog.hpp"

namespace culvert {

/// Each takes a lock in the final transaction, and a buffer while rows arrive.
inline constexpr std::size_t max_tables_per_run = 10'000;

/// What a run will do to one stream's tables.
struct StreamPlan {
  const ConfiguredStream* stream = nullptr;
  StreamLayout before;  ///< Just the tables that exist.
  StreamLayout after;
  bool replaces = false;  ///< The stored rows go.
  bool restarts = false;  ///< The final table was dropped, so the stream is read from the start.
  bool restarts_all = false;  ///< And the state that it shares with others goes too.
  /// Columns of fields that are now excluded, by table name. They go with the stored rows.
  std::multimap<std::string, Column> doomed_columns;
  std::vector<Warning> warnings;

  const StreamId& id() const { return stream->id(); }
  const StreamSettings& settings() const { return *after.settings; }
  void warn(WarningCode code, std::string_view text) {
    warnings.push_back(Warning::about(id(), code, text));
  }
  /// Whether the saved state does not describe the rows that will remain.
  bool discards_state() const;
  /// Makes this the plan for the run's next commit.
  void note_commit();
};

/// The name of the stream's final table, before any shortening. It identifies the stream's tables.
TableName target_of(const ConfiguredStream& stream, const Session& session);

/// Plans every stream of the catalog, and changes nothing. Throws a configuration Error for
/// anything that would harm stored rows or another owner's tables.
std::vector<StreamPlan> plan_streams(const ConfiguredCatalog& catalog, Session& session,
                                     Ledger& ledger);

}  // namespace culvert
