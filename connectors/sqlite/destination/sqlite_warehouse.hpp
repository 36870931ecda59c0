#pragma once

#include <memory>
#include <string>

#include "connectors/shared/load/warehouse.hpp"
#include "support/lock_wait.hpp"

namespace culvert::sqlite {

/// Without `create`, a missing file reads as an empty database and stays missing.
std::unique_ptr<Warehouse> open_warehouse(const std::string& path, bool create,
                                          const LockWait& wait);

}  // namespace culvert::sqlite
