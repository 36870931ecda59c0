#include "protocol/envelope.hpp"

#include <algorithm>
#include <utility>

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
  try {
    scan_object(line);
  } catch (const Error& error) {
    if (!resembles_data_message(line)) return MessageType::text;
    throw error.within("a message" + describe_stream_of(line) + " is broken");
  }
  if (type_ == MessageType::record &&
      (record_.stream.empty() || record_.data.kind != JsonKind::object)) {
    throw Error(ErrorKind::protocol,
                "a RECORD{} is broken: it needs a \"record\" with a \"stream\" name and a \"data\" "
                "object",
                describe_stream_of(line));
  }
  return type_;
}

void EnvelopeScanner::scan_object(std::string_view line) {
  const bool starts_alike = !head_.text.empty() && line.starts_with(head_.text);
  if (!starts_alike) {
    head_.text.clear();
    head_.type = MessageType::unknown;
    head_.emitted_at_millis.reset();
  }
  line_start_ = line.data();
  type_ = head_.type;
  record_.stream = starts_alike ? head_.stream : std::string_view();
  record_.space = starts_alike ? head_.space : std::string_view();
  record_.data = record_.meta = {};
  record_.emitted_at_millis = head_.emitted_at_millis;
  record_.refers_to_file = false;

  JsonScanner scanner(line, starts_alike ? head_.text.size() - 1 : 0, starts_alike ? 2 : 0);
  if (starts_alike) {
    scan_data(scanner);
    scan_record(scanner, scanner.next_member());
  }
  scan_message(scanner, starts_alike ? scanner.next_member() : scanner.enter_object());
  scanner.finish();
  // A record under a missing or misspelt type would otherwise be lost without a word.
  if (type_ == MessageType::unknown && record_.data.kind == JsonKind::object) {
    throw Error(ErrorKind::protocol, R"(it has a "record" but not "type": "RECORD")");
  }
}

void EnvelopeScanner::scan_message(JsonScanner& scanner, bool more) {
  for (; more; more = scanner.next_member()) {
    const std::string_view key = scanner.key().value(key_);
    if (key == "record" && scanner.peek() == '{') {
      scan_record(scanner, scanner.enter_object());
    } else if (key == "type") {
      type_ = message_types.find(scanner.value().value(key_)).value_or(MessageType::unknown);
    } else {
      scanner.value();
    }
  }
}

void EnvelopeScanner::scan_record(JsonScanner& scanner, bool more) {
  for (; more; more = scanner.next_member()) {
    const std::string_view key = scanner.key().value(key_);
    if (key == "data" && scanner.peek() == '{') {
      remember_head(scanner.position() + 1);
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

void EnvelopeScanner::remember_head(const char* end) {
  constexpr std::ptrdiff_t max_head_bytes = 1024;
  if (!head_.text.empty() || end - line_start_ > max_head_bytes || record_.refers_to_file ||
      record_.meta.kind != JsonKind::null) {
    return;
  }
  head_.text.assign(line_start_, end);
  head_.type = type_;
  head_.stream = record_.stream;
  head_.space = record_.space;
  head_.emitted_at_millis = record_.emitted_at_millis;
}

void EnvelopeScanner::scan_data(JsonScanner& scanner) {
  record_.data = data_reader_.read(scanner, record_.fields);
  record_.shape = data_reader_.shape();
}

std::string describe_stream_of(std::string_view line) {
  const std::string_view rest = after_key(line, "\"stream\"");
  if (!rest.starts_with('"')) return "";
  return " of stream '" + abbreviated(rest.substr(1, rest.find('"', 1) - 1)) + "'";
}

std::optional<JsonSlice> find_value(std::span<const JsonMember> members, const FieldPath& path) {
  std::optional<JsonSlice> found;
  std::vector<JsonMember> inner;
  std::string scratch;
  for (const std::string& step : path) {
    if (found) {
      if (found->kind != JsonKind::object) return std::nullopt;
      read_members(*std::exchange(found, std::nullopt), inner);
      members = inner;
    }
    for (const JsonMember& member : members) {
      if (member.key.value(scratch) == step) found = member.value;
    }
    if (!found) break;
  }
  return found;
}

void read_members(const JsonSlice& object, std::vector<JsonMember>& members) {
  members.clear();
  JsonScanner scanner(object.text);
  for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
    scanner.member(members.emplace_back());
  }
}

}  // namespace culvert
