#pragma once

// Remembers a stream's columns in its state, to notice when their values have changed with no row
// being written. Pure.

#include <string>

#include "connectors/shared/extract/table.hpp"
#include "protocol/json.hpp"

namespace culvert::extract {

/// The ColumnMark of each column, by name. Columns that only `earlier` has are kept as gone,
/// because the destination still holds their values.
Json remember_columns(const Table& table, const Json& earlier);

/// Why the values that were sent of a column may no longer be its values, such as "was replaced";
/// empty if they are. `saved` is its entry in an earlier remember_columns(). `rewritten` says
/// whether the table has new files and none of its old rows, as ALTER leaves it.
std::string silent_change(const SourceColumn& column, const Json& saved, bool rewritten);

}  // namespace culvert::extract
