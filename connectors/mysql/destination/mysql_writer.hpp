#pragma once

#include <memory>

#include "connectors/mysql/connection.hpp"
#include "connectors/shared/load/bulk_writer.hpp"
#include "connectors/shared/load/dialect.hpp"

namespace culvert::mysql {

/// Fills staging tables by LOAD DATA LOCAL, or by INSERT where the server forbids that.
class MysqlWriter final : public BulkWriter {
 public:
  /// `mark` becomes each staging table's comment.
  MysqlWriter(std::shared_ptr<Connection> connection, const Dialect& dialect, std::string mark)
      : connection_(std::move(connection)), dialect_(dialect), mark_(std::move(mark)) {}

  void create(const StagingTable& table) override;
  void load(const StagingTable& table, const NextBatch& next) override;
  void execute(const std::string& sql) override { connection_->execute(sql); }

 private:
  void load_data(const StagingTable& table, const NextBatch& next);
  void insert(const StagingTable& table, const NextBatch& next);

  std::shared_ptr<Connection> connection_;
  const Dialect& dialect_;
  std::string mark_;
};

}  // namespace culvert::mysql
