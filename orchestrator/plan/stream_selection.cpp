#include "orchestrator/plan/stream_selection.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

void merge(StreamSettings& into, const StreamSettings& from) {
  const auto override_with = [](auto& value, const auto& other) {
    if (other) value = other;
  };
  override_with(into.read, from.read);
  override_with(into.write, from.write);
  override_with(into.cursor, from.cursor);
  override_with(into.lookback, from.lookback);
  override_with(into.key, from.key);
  override_with(into.columns, from.columns);
  override_with(into.table, from.table);
  override_with(into.tables, from.tables);
  override_with(into.nesting, from.nesting);
  override_with(into.allow_empty, from.allow_empty);
  override_with(into.schema, from.schema);
  override_with(into.where, from.where);
  override_with(into.sql, from.sql);
  override_with(into.snake_case, from.snake_case);
  override_with(into.flatten, from.flatten);
  override_with(into.soft_deletes, from.soft_deletes);
  override_with(into.keep_raw, from.keep_raw);
  override_with(into.keep_history, from.keep_history);
  into.metadata.merge(from.metadata);
  into.filter.merge(from.filter);
  into.rename.merge(from.rename);
  into.types.merge(from.types);
  into.add.merge(from.add);
  into.accept.insert(from.accept.begin(), from.accept.end());
  into.exclude.insert(into.exclude.end(), from.exclude.begin(), from.exclude.end());
  into.hash.insert(into.hash.end(), from.hash.begin(), from.hash.end());
}

/// Defaults, then globs as written, then NAME, then NAMESPACE.NAME.
SelectedStream apply_entries(const Connection& connection, const StreamId& id) {
  SelectedStream selected{.entries = {&connection.defaults}};
  for (const StreamEntry& entry : connection.streams) {
    // A query's name is no glob, and does not stand for tables of that name.
    const bool matches =
        entry.settings.sql ? id == StreamId{entry.pattern} : matches_stream(entry.pattern, id);
    if (matches) selected.entries.push_back(&entry);
  }
  std::ranges::stable_sort(selected.entries, {}, [&](const StreamEntry* entry) {
    return entry->pattern == id.label() ? 2 : entry->pattern == id.name ? 1 : 0;
  });
  for (const StreamEntry* entry : selected.entries) merge(selected.settings, entry->settings);
  return selected;
}

std::string no_match_message(const std::string& pattern, const std::vector<StreamId>& streams) {
  std::vector<std::string> names;
  for (const StreamId& id : streams) names.insert(names.end(), {id.label(), id.name});
  return fmt::format("no stream matches '{}'.{}", pattern, did_you_mean(pattern, names));
}

bool matches_any(const std::string& pattern, const std::vector<StreamId>& streams) {
  return std::ranges::any_of(streams, [&](const auto& id) { return matches_stream(pattern, id); });
}

}  // namespace

bool is_glob(const std::string& pattern) {
  return pattern.find_first_of("*?[") != std::string::npos;
}

bool names_stream(const std::string& pattern, const StreamId& stream) {
  return pattern == stream.name || (pattern.ends_with(stream.name) && pattern == stream.label());
}

bool matches_stream(const std::string& pattern, const StreamId& stream) {
  if (names_stream(pattern, stream)) return true;
  return is_glob(pattern) && (::fnmatch(pattern.c_str(), stream.name.c_str(), 0) == 0 ||
                              ::fnmatch(pattern.c_str(), stream.label().c_str(), 0) == 0);
}

Error entry_error(const StreamEntry& entry, std::string_view message) {
  const Error error(ErrorKind::configuration, "{}", message);
  return entry.origin.empty() ? error : error.within(entry.origin);
}

bool is_selected(const Connection& connection, const StreamId& stream) {
  const SelectedStream selected = apply_entries(connection, stream);
  return connection.streams.empty() ||
         (selected.entries.size() > 1 && selected.entries.back()->enabled);
}

StreamSettings settings_for(const Connection& connection, const StreamId& stream) {
  return apply_entries(connection, stream).settings;
}

std::vector<SelectedStream> select_streams(const Connection& connection, const Catalog& catalog,
                                           const std::vector<std::string>& requested) {
  std::vector<StreamId> discovered;
  for (const Stream& stream : catalog.streams) discovered.push_back(stream.id);
  for (const StreamEntry& entry : connection.streams) {
    if (!matches_any(entry.pattern, discovered)) {
      throw entry_error(entry, no_match_message(entry.pattern, discovered));
    }
  }

  std::vector<SelectedStream> result;
  for (const Stream& stream : catalog.streams) {
    SelectedStream selected = apply_entries(connection, stream.id);
    selected.stream = &stream;
    const StreamEntry& strongest = *selected.entries.back();
    const auto names = [&](const std::string& pattern) { return names_stream(pattern, stream.id); };
    const bool all = connection.streams.empty();
    const bool matched = is_selected(connection, stream.id);
    const bool named = all ? std::ranges::any_of(requested, names) : names(strongest.pattern);
    if (matched && (named || !stream.hints.named_only)) result.push_back(std::move(selected));
  }
  return result;
}

std::vector<StreamId> narrow_streams(const std::vector<StreamId>& streams,
                                     const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) {
    if (matches_any(pattern, streams)) continue;
    throw Error(ErrorKind::configuration, "--stream: in this connection, {}",
                no_match_message(pattern, streams));
  }
  std::vector<StreamId> result = streams;
  std::erase_if(result, [&](const StreamId& id) {
    return !patterns.empty() && std::ranges::none_of(patterns, [&](const std::string& pattern) {
      return matches_stream(pattern, id);
    });
  });
  return result;
}

}  // namespace culvert::orchestrator
