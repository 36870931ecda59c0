#include "protocol/messages.hpp"

#include "protocol/enum_names.hpp"
#include "protocol/extensions.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"

namespace culvert {
namespace {

constexpr EnumNames<LogLevel, 4> log_levels{{"DEBUG", "INFO", "WARN", "ERROR"}};
constexpr EnumNames<StreamStatus, 4> stream_statuses{
    {"STARTED", "RUNNING", "COMPLETE", "INCOMPLETE"}};

std::string_view failure_type(ErrorKind kind) {
  if (kind == ErrorKind::configuration) return "config_error";
  return kind == ErrorKind::transient || kind == ErrorKind::locked ? "transient_error"
                                                                   : "system_error";
}

ErrorKind error_kind(const Json& error) {
  if (const auto kind = parse_error_kind(error[extension_key]["kind"].text())) return *kind;
  const std::string& type = error["failure_type"].text();
  if (type == "config_error") return ErrorKind::configuration;
  return type == "transient_error" ? ErrorKind::transient : ErrorKind::system;
}

}  // namespace

Json make_message(std::string_view type, std::string_view key, Json payload) {
  Json message = Json::object({{"type", type}});
  message.set(key, std::move(payload));
  return message;
}

Json trace_message(std::string_view type, std::string_view key, Json payload) {
  Json trace = make_message(type, key, std::move(payload));
  trace.set("emitted_at", epoch_millis_now());
  return make_message("TRACE", "trace", std::move(trace));
}

Json state_message(Json state, std::int64_t record_count) {
  state.at("sourceStats").set("recordCount", Json::number(fmt::format("{}.0", record_count)));
  return make_message("STATE", "state", std::move(state));
}

std::string record_prefix(const StreamId& stream, std::int64_t emitted_at_millis) {
  return fmt::format(R"({{"type":"RECORD","record":{{"stream":{},{}"emitted_at":{},"data":)",
                     Json(stream.name).dump(),
                     stream.space.empty() ? "" : "\"namespace\":" + Json(stream.space).dump() + ",",
                     emitted_at_millis);
}

std::optional<LogMessage> LogMessage::from_message(const Json& message) {
  if (message["type"].text() != "LOG") return std::nullopt;
  const std::string& name = message["log"]["level"].text();
  const LogLevel other = name == "FATAL"   ? LogLevel::error
                         : name == "TRACE" ? LogLevel::debug
                                           : LogLevel::info;
  return LogMessage{log_levels.find(name).value_or(other), message["log"]["message"].text()};
}

Json LogMessage::to_message() const {
  return make_message("LOG", "log",
                      Json::object({{"level", log_levels[level]}, {"message", text}}));
}

std::optional<ConnectionStatus> ConnectionStatus::from_message(const Json& message) {
  const Json& status = message["connectionStatus"];
  if (!status.is_object()) return std::nullopt;
  return ConnectionStatus{status["status"].text() == "SUCCEEDED", status["message"].text()};
}

Json ConnectionStatus::to_message() const {
  Json status = Json::object({{"status", succeeded ? "SUCCEEDED" : "FAILED"}});
  if (!reason.empty()) status.set("message", reason);
  return make_message("CONNECTION_STATUS", "connectionStatus", std::move(status));
}

std::optional<ErrorTrace> ErrorTrace::from_message(const Json& message) {
  if (message["trace"]["type"].text() != "ERROR") return std::nullopt;
  const Json& error = message["trace"]["error"];
  std::string text = error["message"].text();
  // Frameworks put a generic sentence in the message, and the cause in the internal one.
  const std::string& internal = error["internal_message"].text();
  if (text.empty()) {
    text = internal;
  } else if (text.find(internal) == std::string::npos) {
    text += " (" + internal + ")";
  }
  ErrorTrace trace{.error = Error(error_kind(error), "{}", text),
                   .details = std::string(trim(error["stack_trace"].text()))};
  if (error["stream_descriptor"].is_object()) {
    trace.stream = StreamId::from_json(error["stream_descriptor"]);
  }
  return trace;
}

Json ErrorTrace::to_message() const {
  Json json =
      Json::object({{"message", error.what()}, {"failure_type", failure_type(error.kind())}});
  if (stream) json.set("stream_descriptor", stream->to_json());
  if (!details.empty()) json.set("stack_trace", details);
  json.at(extension_key).set("kind", to_string(error.kind()));
  return trace_message("ERROR", "error", std::move(json));
}

std::optional<StatusTrace> StatusTrace::from_message(const Json& message) {
  const Json& json = message["trace"]["stream_status"];
  const auto status = stream_statuses.find(json["status"].text());
  if (!status) return std::nullopt;
  return StatusTrace{StreamId::from_json(json["stream_descriptor"]), *status};
}

Json StatusTrace::to_message() const {
  return trace_message(
      "STREAM_STATUS", "stream_status",
      Json::object({{"stream_descriptor", stream.to_json()}, {"status", stream_statuses[status]}}));
}

std::optional<EstimateTrace> EstimateTrace::from_message(const Json& message) {
  const Json& json = message["trace"]["estimate"];
  const auto rows = json["row_estimate"].integer();
  if (!rows || json["type"].text() != "STREAM") return std::nullopt;
  return EstimateTrace{StreamId::from_json(json), *rows};
}

Json EstimateTrace::to_message() const {
  return trace_message("ESTIMATE", "estimate",
                       stream.to_json().set("type", "STREAM").set("row_estimate", rows));
}

std::optional<ConfigUpdate> ConfigUpdate::from_message(const Json& message) {
  const Json& config = message["control"]["connectorConfig"]["config"];
  if (!config.is_object()) return std::nullopt;
  return ConfigUpdate{config};
}

Json ConfigUpdate::to_message() const {
  return make_message(
      "CONTROL", "control",
      make_message("CONNECTOR_CONFIG", "connectorConfig", Json::object({{"config", config}}))
          .set("emitted_at", epoch_millis_now()));
}

}  // namespace culvert
