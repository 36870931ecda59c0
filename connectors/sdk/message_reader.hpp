#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "protocol/catalog.hpp"
#include "protocol/envelope.hpp"
#include "protocol/line_buffer.hpp"

namespace culvert {

/// A destination's input. Streams are given by their index in the configured catalog.
class MessageReader {
 public:
  enum class Event { record, state, truncation, end };

  /// With `complete_on_eof`, the end of the input completes every stream that has not failed.
  MessageReader(int fd, const ConfiguredCatalog& catalog, bool complete_on_eof);

  /// Throws a protocol Error for a broken message, or a record of a stream not in the catalog.
  Event next();

  /// In place of next(), for a destination that scans records on threads of its own: the whole
  /// lines that one read brings, which may be none. They are valid until the next call. Empty at
  /// the end.
  std::optional<std::string_view> next_lines();
  /// Whether next_lines() would return without waiting.
  bool has_input() const;
  /// Takes one of those lines as next() would have. Empty for a line that next() passes over.
  std::optional<Event> take(std::string_view line);

  /// After `record` or `truncation`.
  std::size_t stream_index() const { return stream_index_; }
  /// After `record`, until the next call.
  const RecordView& record() const { return scanner_.record(); }
  /// After `state` or `truncation`: the whole message.
  const Json& message() const { return message_; }

  /// Any thread may call it.
  std::optional<std::size_t> index_of(const StreamId& stream) const;
  bool completed(std::size_t stream_index) const;
  /// Throws unless every stream completed, or the run asks to keep those that did.
  void require_completion() const;

 private:
  std::optional<std::string_view> next_line();
  void read_more();
  void select_stream(const StreamId& stream);
  /// Returns whether the trace is a truncation.
  bool read_trace();

  int fd_;
  const ConfiguredCatalog& catalog_;
  bool complete_on_eof_;
  bool ended_ = false;
  LineBuffer lines_;
  EnvelopeScanner scanner_;
  Json message_;
  std::map<StreamId, std::size_t> indexes_;
  std::size_t stream_index_ = 0;
  std::vector<std::optional<bool>> completed_;  ///< Empty until the stream ends, well or badly.
};

/// `message`, a STATE, as a destination returns it once the records before it are stored.
Json state_echo(Json message, std::int64_t record_count);

}  // namespace culvert
