#pragma once

#include <vector>

#include "connectors/shared/load/load_plan.hpp"

namespace culvert {

/// For a stream whose rows do not stay: its tables without the columns of fields that are now
/// excluded or renamed, which become the plan's `doomed_columns`. A column or table whose field
/// would get the same name again is kept for it.
std::vector<TableLayout> follow_changed_fields(Warehouse& warehouse, LoadPlan& plan);

}  // namespace culvert
