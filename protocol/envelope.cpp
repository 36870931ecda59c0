#include "protocol/envelope.hpp"

#include <algorithm>

#include "protocol/decimal.hpp"
#include "protocol/enum_names.hpp"
#include "protocol/text.hpp"

namespace culvert {
namespace {

constexpr EnumNames<MessageType, 8> message_types{
    {"RECORD", "STATE", "LOG", "TRACE", "CONTROL", "SPEC", "CATALOG", "CONNECTION_STATUS"}};

/// The text after the first `"key":` in a line that may not be JSON; empty if there is none.
std::string_view after_key(std::string_view line, std::string_view quoted_key) {
  for (std::size_t at = 0; (at = line.find(quoted_key)) != std::string_view::npos;) {
    line = trim(line.substr(at + quoted_key.size()));
    if (line.starts_with(':')) return trim(line.substr(1));
  }
  return {};
}

/// Also true when other output ran into the message, so that the line starts with that.
bool resembles_data_message(std::string_view line) {
  if (trim(line).starts_with('{') && (after_key(line, "\"record\"").starts_with('{') ||
                                      after_key(line, "\"state\"").starts_with('{'))) {
    return true;
  }
  for (std::string_view rest = line; !(rest = after_key(rest, "\"type\"")).empty();) {
    if (rest.starts_with("\"RECORD\"") || rest.starts_with("\"STATE\"")) return true;
  }
  return false;
}

std::optional<std::int64_t> read_millis(const JsonSlice& value) {
  if (value.kind != JsonKind::number) return std::nullopt;
  auto millis = parse_integer(value.text);
  if (!millis) millis = Json::number(std::string(value.text)).integer();
  constexpr std::int64_t year_10000 = 253'402'300'800'000;
  return millis && *millis >= 0 && *millis < year_10000 ? millis : std::nullopt;
}

}  // namespace

MessageType EnvelopeScanner::scan(std::string_view line) {
  MessageType type = MessageType::text;
  try {
    type = scan_object(line);
  } catch (const Error& error) {
    if (!resembles_data_message(line)) return MessageType::text;
    throw error.within("a message" + describe_stream_of(line) + " is broken");
  }
  if (type == MessageType::record &&
      (record_.stream.empty() || record_.data.kind != JsonKind::object)) {
    throw Error(ErrorKind::protocol,
                "a RECORD{} is broken: it needs a \"record\" with a \"stream\" name and a \"data\" "
                "object",
                describe_stream_of(line));
  }
  return type;
}

MessageType EnvelopeScanner::scan_object(std::string_view line) {
  record_.stream = record_.space = {};
  record_.data = record_.meta = {};
  record_.emitted_at_millis.reset();
  record_.refers_to_file = false;

  MessageType type = MessageType::unknown;
  JsonScanner scanner(line);
  for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
    const std::string_view key = scanner.key().value(key_);
    if (key == "record" && scanner.peek() == '{') {
      scan_record(scanner);
    } else if (key == "type") {
      type = message_types.find(scanner.value().value(key_)).value_or(MessageType::unknown);
    } else {
      scanner.value();
    }
  }
  scanner.finish();
  // A record under a missing or misspelt type would otherwise be lost without a word.
  if (type == MessageType::unknown && record_.data.kind == JsonKind::object) {
    throw Error(ErrorKind::protocol, R"(it has a "record" but not "type": "RECORD")");
  }
  return type;
}

void EnvelopeScanner::scan_record(JsonScanner& scanner) {
  for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
    const std::string_view key = scanner.key().value(key_);
    if (key == "data" && scanner.peek() == '{') {
      scan_data(scanner);
      continue;
    }
    const JsonSlice value = scanner.value();
    if (key == "stream" && value.kind == JsonKind::string) {
      record_.stream = value.value(stream_);
    } else if (key == "namespace" && value.kind == JsonKind::string) {
      record_.space = value.value(space_);
    } else if (key == "emitted_at") {
      record_.emitted_at_millis = read_millis(value);
    } else if (key == "meta") {
      record_.meta = value;
    } else if ((key == "file_reference" || key == "file") && value.kind == JsonKind::object) {
      record_.refers_to_file = true;
    }
  }
}

void EnvelopeScanner::scan_data(JsonScanner& scanner) {
  const char* const start = scanner.position();
  bool irregular = false;
  record_.fields.clear();
  for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
    JsonMember& field = record_.fields.emplace_back();
    scanner.member(field);
    irregular = irregular || field.key.irregular || field.value.irregular;
  }
  record_.data = {
      .text = {start, scanner.position()}, .kind = JsonKind::object, .irregular = irregular};
}

std::string describe_stream_of(std::string_view line) {
  const std::string_view rest = after_key(line, "\"stream\"");
  if (!rest.starts_with('"')) return "";
  return " of stream '" + abbreviated(rest.substr(1, rest.find('"', 1) - 1)) + "'";
}

}  // namespace culvert
