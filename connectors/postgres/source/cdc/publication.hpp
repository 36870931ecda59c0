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
  /// Whether it has the table, or the user may add it.
  bool can_have(const CapturedTable& table) const {
    return entry_of(table) != 0 || (writable_ && table.owned);
  }
  /// Whether it sends stored generated columns, or the user may make it. That takes PostgreSQL 18.
  bool can_carry_generated() const {
    return carries_generated_ || (knows_generated_ && (writable_ || !exists()));
  }
  /// Whether statement_to_carry_generated() must run before the table is captured.
  bool must_carry_generated_for(const CapturedTable& table) const;
  std::string statement_to_carry_generated() const;

  /// Changes with any ALTER of its own settings, even if they are put back.
  const std::string& version() const { return version_; }
  /// Changes if a table that it does not name has been outside it, however briefly.
  std::string route_to(const CapturedTable& table) const;
  /// The server keeps a table that a publication names from becoming UNLOGGED.
  bool names(Oid table) const { return listed_.contains(table); }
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
  bool knows_generated_ = false;
  bool carries_generated_ = false;
  std::string version_;
  std::map<Oid, Oid> listed_;   ///< The entry of each table that it names,
  std::map<Oid, Oid> schemas_;  ///< and of each schema.
  std::set<Oid> filtered_;
  std::set<Oid> published_;  ///< Also through a schema or a partitioned table.
};

}  // namespace culvert::postgres_source::cdc
