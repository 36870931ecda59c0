#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/json_scanner.hpp"
#include "protocol/schema.hpp"
#include "protocol/stream_id.hpp"

namespace culvert {

enum class MessageType {
  record,
  state,
  log,
  trace,
  control,
  spec,
  catalog,
  connection_status,
  unknown,  ///< A JSON object of another type, or of none.
  text,     ///< Not a JSON object.
};

/// A RECORD, as slices of its line.
struct RecordView {
  std::string_view stream;
  std::string_view space;
  JsonSlice data;
  std::vector<JsonMember> fields;  ///< The members of `data`.
  std::optional<std::int64_t> emitted_at_millis;
  JsonSlice meta;
  bool refers_to_file = false;  ///< `data` only describes a file, which travels outside the pipe.
  std::uint64_t shape = 0;      ///< Of `fields`; see ObjectReader::shape().

  bool belongs_to(const StreamId& id) const { return stream == id.name && space == id.space; }
  StreamId stream_id() const { return {std::string(stream), std::string(space)}; }
};

/// Tells what a line is, in one pass that also checks its syntax. Keys may come in any order.
class EnvelopeScanner {
 public:
  /// Throws a protocol Error for a broken RECORD or STATE, which must never pass for a log line:
  /// the next STATE would skip it for ever.
  MessageType scan(std::string_view line);

  /// After a scan that returned `record`. Valid while the line is, and until the next scan.
  const RecordView& record() const { return record_; }

 private:
  /// The start of the last record, up to its data, and what that said. The next record mostly
  /// starts alike, and is then scanned only from there.
  struct Head {
    std::string text;
    MessageType type = MessageType::unknown;
    std::string stream;
    std::string space;
    std::optional<std::int64_t> emitted_at_millis;
  };

  void scan_object(std::string_view line);
  // These two start at a member, if there is `more`.
  void scan_message(JsonScanner& scanner, bool more);
  void scan_record(JsonScanner& scanner, bool more);
  void remember_head(const char* end);
  void scan_data(JsonScanner& scanner);

  const char* line_start_ = nullptr;
  MessageType type_ = MessageType::unknown;
  RecordView record_;
  Head head_;
  ObjectReader data_reader_;
  std::string key_;
  std::string stream_;
  std::string space_;
};

/// The value at `path` among `members`; empty if it is absent.
std::optional<JsonSlice> find_value(std::span<const JsonMember> members, const FieldPath& path);

/// Replaces `members` with those of `object`.
void read_members(const JsonSlice& object, std::vector<JsonMember>& members);

/// " of stream 'x'" if the start of a broken message names one, otherwise "".
std::string describe_stream_of(std::string_view line);

}  // namespace culvert
