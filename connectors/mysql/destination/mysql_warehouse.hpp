#pragma once

#include <memory>
#include <string>

#include "connectors/mysql/server.hpp"
#include "connectors/shared/load/warehouse.hpp"

namespace culvert::mysql {

/// All tables go into the database `schema`, or if that is empty, into the server's.
std::unique_ptr<Warehouse> open_warehouse(const Server& server, const std::string& schema);

}  // namespace culvert::mysql
