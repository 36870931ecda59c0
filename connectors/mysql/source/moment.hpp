// Gives several connections one view of some tables, and keeps their definitions from changing.

#pragma once

#include <functional>

#include "connectors/mysql/source/relation.hpp"
#include "protocol/catalog.hpp"

namespace culvert::mysql_source {

/// In a transaction: holds the streams' tables against ALTER, RENAME, TRUNCATE and DROP until it
/// ends, and describes them. What the server refuses becomes a relation's `problem`.
Relations hold_relations(Connection& connection, const ConfiguredCatalog& catalog);

/// What to do while the transactions begin.
struct Beginning {
  /// Writers wait meanwhile. Otherwise one may commit between two of the transactions, or between a
  /// transaction's start and a look at the log.
  bool stops_writes = false;
  std::function<void()> on_start = [] {};
  std::chrono::milliseconds patience;
};

/// Starts a read-only transaction on each of `readers`, in which the catalog's tables are held.
/// Throws the server's error if it denies a lock, or if patience ends before the tables are free.
void begin_together(const mysql::Server& server, const std::vector<Connection*>& readers,
                    const ConfiguredCatalog& catalog, const Beginning& beginning);

}  // namespace culvert::mysql_source
