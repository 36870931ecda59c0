#pragma once

#include <map>
#include <string>
#include <vector>

#include "connectors/shared/extract/database.hpp"
#include "support/sqlite.hpp"

namespace culvert::sqlite_source {

/// An SQLite file, read-only and in one transaction.
class Snapshot : public extract::Database {
 public:
  explicit Snapshot(const Json& config);

  /// Reads every table once, to learn which types its values have.
  Catalog discover();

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

 private:
  struct Relation {
    bool ordinary = false;  ///< Neither a view, nor a virtual table or a part of one.
    bool has_rowid = false;
  };

  /// Moves on to the file as it is now.
  void begin();
  /// Without the columns' types.
  extract::Table declared_table(const std::string& name);
  extract::Table declared_query(const std::string& name, const std::string& sql);
  Stream discover_stream(const std::string& name, const std::string& sql, bool named_only);
  Relation relation_of(const extract::Table& table);
  void profile(const extract::Table& table, const std::vector<extract::SourceColumn*>& columns,
               std::int64_t row_limit, const FieldPath& cursor = {});
  std::int64_t integer(const std::string& sql);

  Json config_;
  std::string path_;
  SqliteDatabase database_;
  std::map<std::string, Relation> relations_;
};

}  // namespace culvert::sqlite_source
