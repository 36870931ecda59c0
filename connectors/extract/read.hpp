#pragma once

#include <string_view>

#include "connectors/extract/database.hpp"
#include "connectors/sdk/emitter.hpp"

namespace culvert::extract {

/// A database source's `read`. Unless the run continues on errors, it checks every stream's
/// settings and state before it emits anything.
void read_catalog(Database& database, const ConfiguredCatalog& catalog, const SavedState& state,
                  Emitter& out);

/// Emits every row of `table`, and no checkpoint.
void read_table(Database& database, const Table& table, Emitter& out);

void write_rows(Rows& rows, RecordWriter& writer);
void send_estimate(const Table& table, Emitter& out);

/// "stream 'name'", which starts every message about one stream.
std::string stream_context(const StreamId& stream);
void warn_about(const StreamId& stream, std::string_view text, Emitter& out);

}  // namespace culvert::extract
