#pragma once

#include <map>
#include <string>
#include <vector>

#include "connectors/postgres/source/cdc/captured_table.hpp"
#include "connectors/postgres/source/cdc/position.hpp"

namespace culvert::postgres_source::cdc {

/// One stream's part of the GLOBAL state: how far it has been read, and what its table was like,
/// because the log says nothing of changes to that. Pure.
struct StreamState {
  Lsn lsn = 0;  ///< The stream is current to this.
  /// The log could not describe some change, so the table must be read again.
  bool stale = false;
  Oid table = 0;
  Oid publication_entry = 0;
  Json columns;  ///< Each selected column's number, type and version, by name.
  std::int64_t last_attribute = 0;
  std::map<Oid, std::int64_t> leaves;      ///< With the file of each.
  std::map<Oid, std::int64_t> partitions;  ///< With the link of each.

  /// `table` has only the selected columns.
  static StreamState of(const CapturedTable& table, Oid publication_entry, Lsn lsn);

  /// What has changed the table's rows since without a word in the log; empty if nothing has.
  std::string unlogged_change(const CapturedTable& now) const;
  bool lost_partition(const CapturedTable& now) const;

  /// Throws a configuration Error for the state of another kind of read.
  static StreamState from_json(const Json& json);
  Json to_json() const;
};

}  // namespace culvert::postgres_source::cdc
