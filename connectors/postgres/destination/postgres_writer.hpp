#pragma once

#include <memory>

#include "connectors/load/session.hpp"
#include "connectors/postgres/connection.hpp"
#include "connectors/postgres/destination/copy_format.hpp"

namespace culvert::postgres {

/// Fills staging tables by COPY.
class PostgresWriter final : public BulkWriter {
 public:
  /// `mark` becomes each staging table's comment.
  PostgresWriter(std::shared_ptr<Connection> connection, const Dialect& dialect, std::string mark)
      : connection_(std::move(connection)), dialect_(dialect), mark_(std::move(mark)) {}

  void create(const StagingTable& table) override;
  void start(const StagingTable& table) override;
  void write(const RowBatch& batch) override;
  void finish() override;
  void abort() noexcept override;

 private:
  std::shared_ptr<Connection> connection_;
  const Dialect& dialect_;
  std::string mark_;
  std::unique_ptr<CopyFormat> format_;  ///< Set while a COPY is open.
  ByteBuffer encoded_;
};

/// Starts a transaction under settings that the server's, the role's and a pooler's cannot upset.
std::string begin_statement(const Connection& connection);

/// Does nothing outside a transaction.
void roll_back(Connection& connection) noexcept;

}  // namespace culvert::postgres
