#pragma once

#include <memory>
#include <string>

#include "connectors/load/session.hpp"
#include "connectors/postgres/connection.hpp"

namespace culvert::postgres {

/// `schema` may be empty.
std::unique_ptr<Session> open_session(const Server& server, const std::string& schema);

}  // namespace culvert::postgres
