#pragma once

#include "connectors/shared/load/dialect.hpp"

namespace culvert::mysql {

class MysqlDialect final : public Dialect {
 public:
  /// `collation` must compare by bytes. All tables go into the database `schema`.
  MysqlDialect(std::string product, std::string collation, std::string schema);

  std::string quote(std::string_view name) const override;
  std::string column_type(const Column& column) const override;
  std::string table_options() const override;
  std::string work_table(const std::string& name) const override;
  std::vector<std::string> prepare_work_table(const std::string& name,
                                              const std::string& columns) const override;
  std::string drop_work_table(const std::string& name) const override;
  std::string from_any(const std::string& expression, const Column& column) const override;
  std::string parameter(int number, const Column& column) const override;
  std::string comparable(const Column& column) const override;
  std::string as_text(const std::string& expression) const override;
  std::string rising(const std::string& expression) const override { return expression; }
  std::string falling(const std::string& expression) const override { return expression + " DESC"; }
  std::string differs(const std::string& left, const std::string& right) const override;
  std::string delete_from(const std::string& table) const override;
  std::string update(const std::string& table, const std::string& assignments,
                     const std::string& joined) const override;
  std::string groupable(const std::string& value, const Column& column) const override;
  std::string digest(const std::vector<std::string>& values) const override;
  std::string spelt(const std::string& value, const Column& column) const override;

  /// A stored value of `from`, as a load would store it in the wider `to`. Empty if the server's
  /// own conversion gives that.
  std::string widened_value(const Column& from, const Column& to) const;

 private:
  std::string collation_;
};

}  // namespace culvert::mysql
