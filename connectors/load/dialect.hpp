#pragma once

#include <string>
#include <vector>

#include "connectors/normalize/database_traits.hpp"
#include "connectors/normalize/table_layout.hpp"

namespace culvert {

/// The SQL text that differs between databases. Pure: it runs nothing.
class Dialect {
 public:
  virtual ~Dialect() = default;

  virtual const DatabaseTraits& traits() const = 0;
  virtual std::string column_type(const Column& column) const = 0;

  /// Each is quoted and qualified.
  virtual std::string table(const TableName& name) const = 0;
  virtual std::string staging_table(const TableName& name) const = 0;
  virtual std::string work_table(const std::string& name) const = 0;

  virtual std::string create_index(const std::string& name, const TableName& table,
                                   const std::string& column, bool unique) const = 0;

  /// Gives a table that lasts for the transaction, and is empty. `columns` defines them.
  virtual std::vector<std::string> prepare_work_table(const std::string& name,
                                                      const std::string& columns) const = 0;
  /// The type of a work column that carries values of any type, and how one is read back.
  virtual std::string any_type() const = 0;
  virtual std::string from_any(const std::string& expression, const Column& column) const = 0;

  /// The column for use in comparisons, which must order text by its bytes.
  virtual std::string comparable(const Column& column) const;

  /// `name type, ...`
  std::string column_definitions(const std::vector<Column>& columns) const;
};

/// The quoted names, each after `prefix`, with commas between.
std::string column_list(const std::vector<Column>& columns, std::string_view prefix = "");

}  // namespace culvert
