#include "connectors/file/source/file_stream.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "connectors/file/source/survey.hpp"

namespace culvert::file {

StoredFields stored_fields(const Inspection& destination, const std::string& stream,
                           bool is_only_one) {
  auto found = std::ranges::find(destination.streams, StreamId{stream}, &Inspection::Stream::id);
  if (found == destination.streams.end() && is_only_one) {
    found = std::ranges::find(destination.streams, true, &Inspection::Stream::takes_any_name);
  }
  return found == destination.streams.end() ? StoredFields() : StoredFields(*found);
}

Stream stream_of(const std::string& name, const StoredFields& stored) {
  Stream stream{.id = {name},
                .json_schema = Json::object({{"type", "object"}}),
                .supports_incremental = true,
                .source_defined_cursor = true,
                .default_cursor = {std::string(modified_field)}};
  stream.hints.takes_cursor = true;
  if (stored.cursor() == stream.default_cursor) {
    stream.hints.cursor_problem =
        fmt::format("its stored rows are ordered by the times of their files until after {}",
                    command_for("reset", stream.id));
  }
  return stream;
}

Stream stream_of(const StreamInput& input, const StoredFields& stored) {
  Stream stream = stream_of(input.all.stream, stored);
  stream.hints.named_only = input.hidden;
  stream.hints.is_inbox = input.is_inbox;
  return stream;
}

void require_finished(const ConfiguredStream& stream, const StreamInput& input,
                      Warnings& warnings) {
  for (const SourceFile& file : input.unfinished) {
    if (!stream.incremental()) throw unfinished_error(file);
    warnings.add(WarningCode::file_skipped,
                 "{} is still being written, and is left for the next run", file.path);
  }
}

void read_new_files(const ConfiguredStream& stream, StreamInput& input, Emitter& out,
                    Warnings& warnings, const std::function<void(const SourceFile&)>& read) {
  // A checkpoint lists every file, so one is sent only after this many bytes of data for each
  // entry.
  constexpr std::uint64_t checkpoint_bytes_per_file = 1000;
  ReadHistory& history = input.history;
  const StreamFiles fresh = input.files(false);
  std::uint64_t bytes_since_checkpoint = 0;
  for (const SourceFile& file : fresh.files) {
    if (history.has_read_another_version(file) && stream.load_mode() == LoadMode::append) {
      warnings.add(WarningCode::rows_may_repeat,
                   "{} has changed, so all its rows are appended again. With a `key` and another "
                   "write mode they would replace the old ones",
                   file.path);
    }
    read(file);
    if (!stream.incremental()) continue;
    history.add(file);
    bytes_since_checkpoint += file.size;
    if (&file != &fresh.files.back() &&
        bytes_since_checkpoint >= history.size() * checkpoint_bytes_per_file) {
      out.checkpoint(stream.id(), history.to_json());
      bytes_since_checkpoint = 0;
    }
  }
  if (stream.incremental()) out.checkpoint(stream.id(), history.to_json());
}

}  // namespace culvert::file
