#pragma once

// What users have added to Culvert's tables must neither be harmed by a run nor bend its values.
// Each function throws a configuration Error that names the object.

#include <string>
#include <vector>

#include "connectors/shared/load/load_plan.hpp"

namespace culvert {

/// Looks for columns and views that are in the way of turning `before` into `after`.
void check_alteration(Warehouse& warehouse, const TableLayout& before, const TableLayout& after,
                      LoadPlan& plan);

/// Rows are replaced by DELETE and INSERT, so a cascade would act on rows that only changed.
void require_no_cascade(Warehouse& warehouse, const std::vector<LoadPlan>& plans, RunAction action);

}  // namespace culvert
