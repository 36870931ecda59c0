#pragma once

#include "connectors/shared/load/load_plan.hpp"

namespace culvert {

/// Inside the commit, they delete what `keep_raw` and `keep_history` let go by `now_millis`. A
/// current version stays whatever its age, and so does its raw record.
void trim_raw(Session& session, const LoadPlan& plan, std::int64_t now_millis);
void trim_history(Session& session, const LoadPlan& plan, std::int64_t now_millis);

/// Selects the `_airbyte_ab_id` of each row of a table, for Dialect::is_absent().
std::string select_ids(const std::string& table);

}  // namespace culvert
