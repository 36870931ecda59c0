#pragma once

#include <string>

#include "connectors/shared/load/session.hpp"

namespace culvert {

/// Inside a transaction: gives an empty table that only this session sees, and returns its
/// qualified name. It has the columns `unique_key` and `ab_id`, and then `more_columns`, which
/// start with a comma. A statement may name it only once, because MySQL cannot open it twice.
std::string make_work_table(Session& session, const std::string& name,
                            const std::string& more_columns = "");

}  // namespace culvert
