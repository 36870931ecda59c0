#pragma once

#include <string>
#include <vector>

#include "orchestrator/store/home.hpp"
#include "protocol/stream_id.hpp"

namespace culvert::orchestrator {

/// The home quotes rows in two places: the messages of past runs, and the rows that were skipped.
/// This blanks the messages that speak of the streams or hold one of `values`, and the streams'
/// skipped rows that hold one. Without `values`, it blanks all of their skipped rows.
void erase_quoted_rows(Home& home, const std::string& connection,
                       const std::vector<StreamId>& streams,
                       const std::vector<std::string>& values);

}  // namespace culvert::orchestrator
