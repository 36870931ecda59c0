#pragma once

// Every message but RECORD (envelope.hpp). A `from_message` is empty for other kinds of message.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/error.hpp"
#include "protocol/json.hpp"
#include "protocol/stream_id.hpp"

namespace culvert {

/// {"type": type, key: payload}
Json make_message(std::string_view type, std::string_view key, Json payload);
Json trace_message(std::string_view type, std::string_view key, Json payload);

/// A STATE that says how many records came since the previous one.
Json state_message(Json state, std::int64_t record_count);

/// The start of a RECORD line; the data object and record_suffix complete it.
std::string record_prefix(const StreamId& stream, std::int64_t emitted_at_millis);
inline constexpr std::string_view record_suffix = "}}\n";

enum class LogLevel { debug, info, warning, error };

struct LogMessage {
  LogLevel level = LogLevel::info;
  std::string text;

  static std::optional<LogMessage> from_message(const Json& message);
  Json to_message() const;
};

struct ConnectionStatus {
  bool succeeded = true;
  std::string reason;

  static std::optional<ConnectionStatus> from_message(const Json& message);
  Json to_message() const;
};

struct ErrorTrace {
  Error error;
  std::optional<StreamId> stream;
  std::string details;  ///< A stack trace.

  static std::optional<ErrorTrace> from_message(const Json& message);
  Json to_message() const;
};

enum class StreamStatus { started, running, complete, incomplete };

struct StatusTrace {
  StreamId stream;
  StreamStatus status = StreamStatus::started;

  static std::optional<StatusTrace> from_message(const Json& message);
  Json to_message() const;
};

struct EstimateTrace {
  StreamId stream;
  std::int64_t rows = 0;

  static std::optional<EstimateTrace> from_message(const Json& message);
  Json to_message() const;
};

/// A CONTROL message: settings that the connector has changed, such as a rotated token.
struct ConfigUpdate {
  Json config;

  static std::optional<ConfigUpdate> from_message(const Json& message);
  Json to_message() const;
};

}  // namespace culvert
