// What `replication: cdc` needs of the server, the user and each table.

#pragma once

#include "connectors/mysql/source/cdc/log_server.hpp"
#include "connectors/sdk/emitter.hpp"

namespace culvert::mysql_source::cdc {

/// Throws a configuration Error that names each wrong setting, with its statement.
void require_row_log(Connection& connection, const LogSettings& settings);
/// For when the server has denied something to do with its log.
std::string log_denial(Connection& connection);

/// Why its changes cannot be captured, with the remedy; empty if they can.
std::string problem_of(const Relation& relation, const LogEnd* end = nullptr);
/// For a table that is not transactional.
std::string engine_problem(const Relation& relation, std::string_view consequence);

/// It does not know which streams are selected, so for faults of single tables it only warns.
void check(Connection& connection, const mysql::Server& server, const Relations& relations,
           Emitter& out);

}  // namespace culvert::mysql_source::cdc
