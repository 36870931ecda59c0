#pragma once

#include "connectors/shared/load/dialect.hpp"

namespace culvert::duckdb {

/// The name under which the file is attached. By default it would be the file's own, and then a
/// schema of the same name would be ambiguous.
inline const std::string catalog_name = "_airbyte";

class DuckdbDialect final : public Dialect {
 public:
  DuckdbDialect();

  std::string table(const TableName& name) const override;
  std::string column_type(const Column& column) const override;
  std::string work_table(const std::string& name) const override;
  std::vector<std::string> prepare_work_table(const std::string& name,
                                              const std::string& columns) const override;
  std::string parameter(int number, const Column& column) const override;
  std::string digest(const std::vector<std::string>& values) const override;
  std::string spelt(const std::string& value, const Column& column) const override;

  /// A stored value of `from`, as a load would store it in the wider `to`.
  std::string widened_value(const Column& from, const Column& to) const;
};

}  // namespace culvert::duckdb
