#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/postgres/source/cdc/captured_table.hpp"
#include "connectors/postgres/source/cdc/position.hpp"
#include "connectors/postgres/source/cdc/publication.hpp"
#include "connectors/shared/extract/log/log_stream.hpp"

namespace culvert::postgres_source::cdc {

using extract::Lapse;

/// One stream's part of the GLOBAL state: how far it has been read, and all that decides what the
/// log carries of its table. The log says nothing of a change to that, so one voids the position.
/// Pure.
struct StreamState {
  Lsn lsn = 0;  ///< The stream is current to this.

  Oid table = 0;
  Oid publication_entry = 0;
  /// Of the publication and the key. New ones are harmless, but each must go on holding.
  std::map<std::string, std::string> facts;
  Json columns;  ///< As extract::remember_columns() gives them.
  std::int64_t last_attribute = 0;
  /// Empty if columns were dropped before `columns` kept their names, under version 1.
  std::optional<std::int64_t> dropped_columns;
  std::map<Oid, std::int64_t> leaves;      ///< With the file of each.
  std::map<Oid, std::int64_t> partitions;  ///< With the link of each.
  std::int64_t horizon = 0;  ///< Every transaction before this one had ended; 0 if unknown.

  /// `table` has only the selected columns. `earlier` is the state that this one follows, or null
  /// after a snapshot.
  static StreamState of(const CapturedTable& table, const Publication& publication, Lsn lsn,
                        const StreamState* earlier);

  /// What has happened to the table since, without a word in the log. `rewritten` is as for
  /// extract::silent_change().
  std::vector<Lapse> lapses(const CapturedTable& now, const Publication& publication,
                            bool rewritten) const;
  bool lost_partition(const CapturedTable& now) const;
  bool has_new_file(const Leaf& leaf) const;
  /// Whether a change that was logged under these column names can be read as one of `now`.
  bool understands(const std::vector<std::string>& logged, const CapturedTable& now) const;
  /// For a change to the publication that this run made, and knows to be harmless.
  void excuse_publication(const Publication& before, const Publication& after);

  /// Throws a configuration Error for the state of another kind of read.
  static StreamState from_json(const Json& json);
  Json to_json() const;

 private:
  std::string column_change(const extract::SourceColumn& column, const CapturedTable& now,
                            bool rewritten) const;
};

}  // namespace culvert::postgres_source::cdc
