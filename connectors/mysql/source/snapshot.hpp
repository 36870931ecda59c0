#pragma once

#include <memory>

#include "connectors/mysql/source/moment.hpp"
#include "connectors/shared/extract/database.hpp"

namespace culvert::mysql_source {

/// Some relations as of one moment, in one transaction on a connection of its own.
class Snapshot final : public extract::Database {
 public:
  /// Shown the connection when its transaction has just begun, to find that moment in the log.
  using Locator = std::function<void(Connection&)>;

  /// It opens the twins for the catalog's `jobs` too, because none can join it later.
  Snapshot(const mysql::Server& server, const ConfiguredCatalog& catalog,
           const Locator& locate = {});

  const Relations& relations() const { return *relations_; }

  extract::Identity identity() override;
  extract::Table describe(const ConfiguredStream& stream) override;
  std::unique_ptr<extract::Rows> scan(const extract::Table& table,
                                      const extract::CursorRange* range,
                                      const extract::Slice& slice) override;
  std::vector<std::unique_ptr<Database>> open_twins(std::size_t count) override;
  std::vector<extract::Slice> slices(const extract::Table& table, std::size_t count) override;
  std::int64_t count_nulls(const extract::Table& table,
                           const extract::SourceColumn& column) override;
  std::optional<extract::Horizon> horizon(const extract::Table& /*table*/) override {
    return std::nullopt;
  }

 private:
  explicit Snapshot(const mysql::Server& server)
      : connection_(server, Connection::Purpose::reading) {}

  /// Returns false if writers cannot be stopped, as they must be for twins.
  bool begin_with_twins(const mysql::Server& server, const ConfiguredCatalog& catalog,
                        Beginning beginning);
  const Relation& relation(const StreamId& stream) const;

  Connection connection_;
  std::shared_ptr<const Relations> relations_;
  std::vector<std::unique_ptr<Snapshot>> twins_;
};

}  // namespace culvert::mysql_source
