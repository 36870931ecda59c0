#pragma once

#include <string>
#include <vector>

#include "connectors/postgres/connection.hpp"
#include "connectors/postgres/source/relation.hpp"
#include "connectors/shared/extract/database.hpp"

namespace culvert::postgres_source {

postgres::Connection connect(
    const postgres::Server& server, std::string_view purpose,
    postgres::Connection::Protocol protocol = postgres::Connection::Protocol::sql);

/// Starts a read-only transaction that sees one moment: now, or that of an exported snapshot.
void begin_reading(postgres::Connection& connection, const std::string& exported_snapshot = {});

/// Some relations as of one moment, in one transaction on `connection`. It sets nothing that
/// outlasts the transaction, so it works through a transaction pooler. `catalog` must outlive it.
class Snapshot : public extract::Database {
 public:
  Snapshot(postgres::Connection& connection, const ConfiguredCatalog& catalog,
           const std::string& exported_snapshot = {}, bool is_twin = false);

  const Relations& relations() const { return relations_; }
  /// Throws extract::missing_table_error() if there is none.
  const Relation& relation(const StreamId& stream) const;

  extract::Identity identity() override;
  extract::Table describe(const ConfiguredStream& stream) override;
  std::unique_ptr<extract::Rows> scan(const extract::Table& table,
                                      const extract::CursorRange* range,
                                      const extract::Slice& slice) override;
  std::vector<std::unique_ptr<Database>> open_twins(std::size_t count) override;
  std::vector<extract::Slice> slices(const extract::Table& table, std::size_t count) override;
  std::int64_t count_nulls(const extract::Table& table,
                           const extract::SourceColumn& column) override;
  std::optional<extract::Horizon> horizon(const extract::Table& table) override;
  bool has_row_before(const extract::Table& table, const extract::Horizon& horizon) override;

 private:
  void lock_relations();
  std::optional<Error> try_to_lock(const Relation& relation, bool row_security);
  bool sees_current_storage();
  void recover();

  std::unique_ptr<postgres::Connection> own_connection_;  ///< Of a twin.
  postgres::Connection& connection_;
  const ConfiguredCatalog& catalog_;
  Relations relations_;
  std::optional<extract::Identity> identity_;
  std::int64_t oldest_running_transaction_ = 0;
  std::int64_t next_transaction_ = 0;
};

std::vector<StreamId> stream_ids(const ConfiguredCatalog& catalog);

}  // namespace culvert::postgres_source
