#pragma once

#include "connectors/load/dialect.hpp"

namespace culvert::postgres {

class PostgresDialect final : public Dialect {
 public:
  /// `money_digits` is as Connection::money_digits() gives it.
  explicit PostgresDialect(int money_digits);

  const DatabaseTraits& traits() const override { return traits_; }
  /// Throws a configuration Error for a native type that is not one of PostgreSQL's own.
  std::string column_type(const Column& column) const override;
  std::string table(const TableName& name) const override;
  std::string staging_table(const TableName& name) const override;
  std::string work_table(const std::string& name) const override;
  std::string create_index(const std::string& name, const TableName& table,
                           const std::string& column, bool unique) const override;
  std::vector<std::string> prepare_work_table(const std::string& name,
                                              const std::string& columns) const override;
  std::string any_type() const override;
  std::string from_any(const std::string& expression, const Column& column) const override;
  std::string comparable(const Column& column) const override;

  /// A stored value of `from`, as a load would store it in the wider `to`.
  std::string widened_value(const Column& from, const Column& to) const;

 private:
  DatabaseTraits traits_;
};

/// A column's type without its modifiers or collation: "numeric" for numeric(10,2).
std::string base_type(const Column& column);

}  // namespace culvert::postgres
