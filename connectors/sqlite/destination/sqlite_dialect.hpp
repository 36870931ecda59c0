#pragma once

#include "connectors/shared/load/dialect.hpp"

namespace culvert::sqlite {

class SqliteDialect final : public Dialect {
 public:
  SqliteDialect();

  std::string column_type(const Column& column) const override;
  std::string table(const TableName& name) const override;
  std::string staging_table(const TableName& name) const override;
  std::string work_table(const std::string& name) const override;
  std::string create_index(const std::string& name, const TableName& table,
                           const std::vector<Column>& columns, bool unique) const override;
  std::vector<std::string> prepare_work_table(const std::string& name,
                                              const std::string& columns) const override;
  std::string any_type() const override;
  std::string from_any(const std::string& expression, const Column& column) const override;
  // These two call the functions of SqliteDatabase::define_exact_functions(), and base64().
  std::string digest(const std::vector<std::string>& values) const override;
  std::string spelt(const std::string& value, const Column& column) const override;

  /// A CREATE TABLE statement of ours, with one column's type changed; empty if it lacks `from`.
  std::string with_column_type(const std::string& create_table, const Column& from,
                               const Column& to) const;
  /// A stored value of `from`, as a load would store it in the wider `to`. It may call
  /// base64(), which the caller must define.
  static std::string widened_value(const Column& from, const Column& to);
};

}  // namespace culvert::sqlite
