#pragma once

#include <memory>
#include <string>

#include "connectors/postgres/connection.hpp"
#include "connectors/shared/load/warehouse.hpp"

namespace culvert::postgres {

/// `schema` may be empty.
std::unique_ptr<Warehouse> open_warehouse(const Server& server, const std::string& schema);

}  // namespace culvert::postgres
