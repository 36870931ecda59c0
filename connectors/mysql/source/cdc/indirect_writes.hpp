#pragma once

#include <set>

#include "connectors/mysql/source/binlog/statement.hpp"
#include "connectors/mysql/source/cdc/log_server.hpp"

namespace culvert::mysql_source::cdc {

/// A write that is logged as a statement can change tables that it does not name, through a view, a
/// trigger or a function. Such writes are rare, so the catalog is asked only once one has come.
class IndirectWrites {
 public:
  IndirectWrites(Connection& connection, const LogSettings& settings)
      : connection_(connection), settings_(settings) {}

  bool may_reach(const binlog::Statement& write, const std::string& database);

 private:
  /// Of views, functions and tables with triggers, in lower case.
  const std::set<std::string>& passing_names();
  bool sees_triggers(const std::string& database);

  Connection& connection_;
  const LogSettings& settings_;
  std::optional<std::set<std::string>> passing_names_;
  std::map<std::string, bool> sees_triggers_;
};

}  // namespace culvert::mysql_source::cdc
