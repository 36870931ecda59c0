#pragma once

#include <memory>

#include "connectors/postgres/connection.hpp"
#include "connectors/postgres/destination/copy/copy_format.hpp"
#include "connectors/shared/load/warehouse.hpp"

namespace culvert::postgres {

/// Fills staging tables by COPY.
class PostgresWriter final : public BulkWriter {
 public:
  /// `begin` starts a transaction, and `mark` becomes each staging table's comment.
  PostgresWriter(std::shared_ptr<Connection> connection, const Dialect& dialect, std::string begin,
                 std::string mark);

  void create(const StagingTable& table) override;
  void load(const StagingTable& table, const NextBatch& next) override;
  void execute(const std::string& sql) override;

 private:
  /// Runs one COPY from `batch` on. Returns the first batch that the format cannot encode, or null.
  const RowBatch* copy(const StagingTable& table, CopyFormat& format, const RowBatch* batch,
                       const NextBatch& next);
  void end_copy();

  std::shared_ptr<Connection> connection_;
  const Dialect& dialect_;
  std::string begin_;
  std::string mark_;
};

/// Starts a transaction under settings that the server's, the role's and a pooler's cannot upset.
std::string begin_statement(const Connection& connection);

/// Does nothing outside a transaction.
void roll_back(Connection& connection) noexcept;

}  // namespace culvert::postgres
