#pragma once

#include <memory>
#include <string>

#include "connectors/load/session.hpp"

namespace culvert::postgres {

/// `schema` may be empty.
std::unique_ptr<Session> open_session(const std::string& url, const std::string& schema);

}  // namespace culvert::postgres
