#pragma once

#include "connectors/mysql/source/cdc/followers.hpp"
#include "connectors/shared/extract/log/change_log.hpp"

namespace culvert::mysql_source::cdc {

/// Reads the log from the place in `state` up to `target`, and moves `state` on with each group.
/// Returns false, before it has read any, if that place's file is not the one that was read before.
bool read_log(const mysql::Server& server, SharedState& state, const LogEnd& target,
              Followers& followers, const extract::ChangeLog::Checkpointer& checkpoint);

}  // namespace culvert::mysql_source::cdc
