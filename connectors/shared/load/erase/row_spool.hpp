#pragma once

#include <string>
#include <vector>

#include "connectors/shared/load/warehouse.hpp"
#include "support/files.hpp"

namespace culvert {

/// Keeps rows in a temporary file while the session is busy with a scan, and then gives them to it.
class RowSpool {
 public:
  void add(const SqlRow& row);
  bool empty() const { return rows_ == 0; }

  /// Inside a transaction: makes a work table of the rows, and returns its name. A row has the
  /// `unique_key`, the `ab_id`, and then a value for each of `more`.
  std::string into_work_table(Warehouse& warehouse, const std::vector<Column>& more = {});

 private:
  void flush();

  FileDescriptor file_ = open_nameless_file();
  std::string unwritten_;
  std::int64_t rows_ = 0;
};

}  // namespace culvert
