#pragma once

#include "connectors/shared/load/load_plan.hpp"

namespace culvert {

/// Warns where a stream's stored columns keep it from being stored as `schema` asks: a type that
/// cannot narrow, or a name that has changed only in case.
void warn_of_mismatches(const Field& schema, LoadPlan& plan);

}  // namespace culvert
