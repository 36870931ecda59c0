#pragma once

#include <string_view>

#include "connectors/sdk/emitter.hpp"
#include "connectors/shared/extract/lanes.hpp"

namespace culvert::extract {

/// A database source's `read`. Unless the run continues on errors, it checks every stream's
/// settings and state before it emits anything.
void read_catalog(Lanes& lanes, const ConfiguredCatalog& catalog, const SavedState& state);

void write_rows(Rows& rows, RecordWriter& writer);
void send_estimate(const Table& table, Emitter& out);

/// "stream 'name'", which starts every message about one stream.
std::string stream_context(const StreamId& stream);
/// Gives the table's warnings where no rows are being read, so that none marks a read as partial.
void announce_warnings(const Table& table, Emitter& out);

/// Keeps globs from a table that cannot be read, and says that it is left out.
void pass_over_if_denied(Table& table, Emitter& out);

/// Of the state that database sources write. The first had no version field.
inline constexpr int state_version = 2;
/// Throws a configuration Error for the state of a later release.
void require_known_state_version(const Json& state);

}  // namespace culvert::extract
