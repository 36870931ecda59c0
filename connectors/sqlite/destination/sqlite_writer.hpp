#pragma once

#include <optional>

#include "connectors/load/session.hpp"
#include "support/sqlite.hpp"

namespace culvert::sqlite {

/// Fills TEMP tables through one prepared INSERT, which takes no lock on the database file.
class SqliteWriter final : public BulkWriter {
 public:
  SqliteWriter(SqliteDatabase& database, const Dialect& dialect)
      : database_(database), dialect_(dialect) {}

  void create(const StagingTable& table) override;
  void start(const StagingTable& table) override;
  void write(const RowBatch& batch) override;
  void finish() override;
  void abort() noexcept override;

 private:
  SqliteDatabase& database_;
  const Dialect& dialect_;
  const StagingTable* table_ = nullptr;
  std::optional<SqliteStatement> insert_;
};

/// Does nothing outside a transaction.
void roll_back(SqliteDatabase& database) noexcept;

}  // namespace culvert::sqlite
