#pragma once

// The index through which a merge finds the stored rows of a key.

#include <string>
#include <vector>

#include "connectors/shared/load/load_plan.hpp"

namespace culvert {

bool needs_key_index(const Dialect& dialect, const LoadPlan& plan, const TableLayout& table);
std::vector<Column> key_index_columns(const Dialect& dialect, const TableLayout& table);
/// `holder` is the table itself, or the staging that will become it.
std::string key_index_sql(const Dialect& dialect, const TableLayout& table,
                          const TableName& holder);

}  // namespace culvert
