#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "connectors/postgres/source/cdc/captured_table.hpp"

namespace culvert::postgres_source::cdc {

/// The list of tables whose changes the server sends, as it was when this was constructed.
class Publication {
 public:
  Publication(postgres::Connection& connection, std::string name);

  /// Identifies the table's place in the publication; 0 if it has none. Taking the table out and
  /// putting it back, which leaves a gap in its changes, gives another number.
  Oid entry_of(const CapturedTable& table) const;

  /// Why it would withhold some changes of the table, with the remedy; usually empty.
  std::string problem(const CapturedTable& table) const;

  /// Whether the user may create it, or alter it.
  bool writable() const { return writable_; }
  bool exists() const { return oid_ != 0; }
  /// Creates it if need be. It never says ALL TABLES, which makes updates fail on tables that have
  /// no key.
  std::string statement_to_add(const std::vector<const CapturedTable*>& tables) const;

 private:
  std::string name_;
  Oid oid_ = 0;
  bool writable_ = false;
  bool all_tables_ = false;
  bool all_operations_ = true;
  bool via_partition_root_ = false;
  std::map<Oid, Oid> listed_;
  std::set<Oid> filtered_;
  std::set<Oid> published_;  ///< Also through a schema or a partitioned table.
};

}  // namespace culvert::postgres_source::cdc
