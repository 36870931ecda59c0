#pragma once

#include <optional>

#include "connectors/shared/load/warehouse.hpp"
#include "support/sqlite.hpp"

namespace culvert::sqlite {

/// Fills TEMP tables through one prepared INSERT, which takes no lock on the database file.
class SqliteWriter final : public BulkWriter {
 public:
  SqliteWriter(SqliteDatabase& database, const Dialect& dialect)
      : database_(database), dialect_(dialect) {}

  void create(const StagingTable& table) override;
  void load(const StagingTable& table, const NextBatch& next) override;
  void execute(const std::string& sql) override { database_.execute(sql); }

 private:
  SqliteDatabase& database_;
  const Dialect& dialect_;
};

/// Does nothing outside a transaction.
void roll_back(SqliteDatabase& database) noexcept;

}  // namespace culvert::sqlite
