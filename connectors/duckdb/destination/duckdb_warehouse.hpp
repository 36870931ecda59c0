#pragma once

#include <memory>
#include <string>

#include "connectors/shared/load/warehouse.hpp"
#include "support/lock_wait.hpp"

namespace culvert::duckdb {

struct Settings {
  std::string path;
  std::string schema;
  std::string memory_limit;
  LockWait wait;
  /// Otherwise the file is opened read-only, and a missing one reads as empty and stays missing.
  bool writes = false;
};

/// Throws a `locked` Error if another process keeps the file open for too long.
std::unique_ptr<Warehouse> open_warehouse(const Settings& settings);

}  // namespace culvert::duckdb
