#pragma once

#include <memory>

#include "connectors/shared/load/session.hpp"
#include "connectors/shared/load/user_tables.hpp"

namespace culvert::sqlite {

std::unique_ptr<UserTables> make_user_tables(Session& session);

}  // namespace culvert::sqlite
