#pragma once

#include <memory>

#include "connectors/shared/load/session.hpp"
#include "connectors/shared/load/user_tables.hpp"
#include "protocol/error.hpp"

namespace culvert::mysql {

/// For a table whose engine is not InnoDB.
Error engine_error(const Dialect& dialect, const TableName& table, const std::string& engine);

std::unique_ptr<UserTables> make_user_tables(Session& session);

}  // namespace culvert::mysql
