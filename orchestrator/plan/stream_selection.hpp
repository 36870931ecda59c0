#pragma once

#include <string>
#include <vector>

#include "orchestrator/connection/connection.hpp"
#include "protocol/catalog.hpp"

namespace culvert::orchestrator {

/// A discovered stream that the connection takes. It points into the catalog and the connection.
struct SelectedStream {
  const Stream* stream = nullptr;
  std::vector<const StreamEntry*> entries;  ///< Those that apply, weakest first.
  StreamSettings settings;                  ///< Theirs, merged.
};

bool is_glob(const std::string& pattern);
/// Whether `pattern` is the stream's NAME or NAMESPACE.NAME.
bool names_stream(const std::string& pattern, const StreamId& stream);
/// The same, or a glob of either.
bool matches_stream(const std::string& pattern, const StreamId& stream);

/// Applies `streams` and `defaults`. Throws a configuration Error for an entry that matches
/// nothing. Without entries, `requested` may name streams that globs pass over.
std::vector<SelectedStream> select_streams(const Connection& connection, const Catalog& catalog,
                                           const std::vector<std::string>& requested);

/// Whether `streams` takes the stream, should the source offer it.
bool is_selected(const Connection& connection, const StreamId& stream);

/// The settings of one stream, without a catalog.
StreamSettings settings_for(const Connection& connection, const StreamId& stream);

/// Applies --stream: all of `streams` if there are no patterns. Each pattern must match.
std::vector<StreamId> narrow_streams(const std::vector<StreamId>& streams,
                                     const std::vector<std::string>& patterns);

/// A configuration Error that starts with the entry's line, if it has one.
Error entry_error(const StreamEntry& entry, std::string_view message);

}  // namespace culvert::orchestrator
