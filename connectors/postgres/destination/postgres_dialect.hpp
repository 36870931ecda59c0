#pragma once

#include "connectors/shared/load/dialect.hpp"

namespace culvert::postgres {

class PostgresDialect final : public Dialect {
 public:
  /// Both are as the Connection gives them.
  PostgresDialect(int server_version, int money_digits);

  /// Throws a configuration Error for a native type that is not one of PostgreSQL's own.
  std::string column_type(const Column& column) const override;
  std::string work_table(const std::string& name) const override;
  std::vector<std::string> prepare_work_table(const std::string& name,
                                              const std::string& columns) const override;
  std::string comparable(const Column& column) const override;
  std::string width_problem(const std::vector<Column>& columns) const override;
  std::string digits_of_id(const std::string& expression) const override;
  std::string is_absent(const std::string& value, const std::string& values) const override;
  std::string groupable(const std::string& value, const Column& column) const override;
  std::string digest(const std::vector<std::string>& values) const override;
  std::string spelt(const std::string& value, const Column& column) const override;

  /// A stored value of `from`, as a load would store it in the wider `to`.
  std::string widened_value(const Column& from, const Column& to) const;
};

/// A column's type without its modifiers or collation: "numeric" for numeric(10,2).
std::string base_type(const Column& column);

}  // namespace culvert::postgres
