#pragma once

#include <string>

#include "connectors/shared/normalize/cast.hpp"

namespace culvert {

/// Builds one row's `_airbyte_meta`.
class ChangeNotes {
 public:
  void add(std::string_view field, Change change, const JsonSlice& original);
  /// Carries over what a record's own `meta` says that the source changed.
  void add_from_source(const JsonSlice& meta);

  /// Adds the cell, NULL if there are no notes, and returns their number. Starts the next row.
  std::int64_t finish(RowBatch& out);

 private:
  void start_note();

  std::string json_;
  std::int64_t count_ = 0;
};

}  // namespace culvert
