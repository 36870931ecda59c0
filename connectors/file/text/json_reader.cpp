#include "connectors/file/text/json_reader.hpp"

#include <span>

#include "protocol/json_scanner.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

constexpr std::string_view white_space = " \t\r\n";

class RecordFinder {
 public:
  RecordFinder(TextReader& text, const std::vector<std::string>& path,
               const std::function<void(std::string_view)>& on_record)
      : text_(text), path_(path), on_record_(on_record) {}

  void read_all() {
    while (peek() != '\0' || !text_.window().empty()) descend(path_);
  }

 private:
  void descend(std::span<const std::string> path) {
    if (path.empty()) return read_records();
    const std::uint64_t start = text_.offset();
    std::vector<std::string> keys;
    bool found = false;
    std::string scratch;
    const bool is_object = peek() == '{';
    for (bool more = is_object && enter('}'); more; more = advance('}')) {
      if (peek() != '"') throw syntax_fault("expected a name in double quotes");
      const std::string key(value().value(scratch));
      if (peek() != ':') throw syntax_fault("expected a colon");
      text_.consume(1);
      if (key == path.front()) {
        found = true;
        descend(path.subspan(1));
      } else {
        if (keys.size() < max_suggestions) keys.push_back(key);
        value();
      }
    }
    if (found) return;
    throw Error(ErrorKind::configuration, "{}: `records_path` names '{}', but {}.{}",
                text_.place(start), path.front(),
                is_object ? "the object has no such key" : "there is no object here",
                did_you_mean(path.front(), keys));
  }

  void read_records() {
    if (peek() != '[') return read_record();
    for (bool more = enter(']'); more; more = advance(']')) read_record();
  }

  void read_record() {
    const JsonSlice record = value();
    if (record.kind == JsonKind::object) return on_record_(record.text);
    throw text_.fault(text_.offset() - record.text.size(),
                      "a record must be a JSON object, such as {\"id\": 1}, and this is not one");
  }

  /// Valid until the window is extended.
  JsonSlice value() {
    peek();
    for (;; text_.extend()) {
      const std::string_view window = text_.window();
      JsonScanner scanner(window);
      const auto scanned = [&] {
        return static_cast<std::size_t>(scanner.position() - window.data());
      };
      const auto cut_off = [&] { return !text_.ended() && window.size() - scanned() < max_token; };
      try {
        const JsonSlice slice = scanner.value();
        if (!cut_off()) {
          text_.consume(scanned());
          return slice;
        }
      } catch (const Error& error) {
        if (!cut_off()) {
          // The scanner's offset within the record gives way to the line within the file.
          const std::string_view message = error.what();
          const std::size_t colon = message.find(": ");
          text_.consume(scanned());
          throw syntax_fault(colon == message.npos ? message : message.substr(colon + 2));
        }
      }
      if (window.size() > max_record_bytes) {
        throw text_.fault(text_.offset(),
                          fmt::format("the value is longer than the limit of {} MiB. If it wraps "
                                      "an array of records, set `records_path`",
                                      max_record_bytes >> 20));
      }
    }
  }

  bool enter(char close) {
    text_.consume(1);
    if (peek() != close) return true;
    text_.consume(1);
    return false;
  }

  bool advance(char close) {
    const char found = peek();
    if (found != ',' && found != close) throw syntax_fault("expected a comma or a closing bracket");
    text_.consume(1);
    return found == ',';
  }

  /// The next character that is not white space, or NUL at the end.
  char peek() {
    for (;; text_.extend()) {
      const std::string_view window = text_.window();
      const std::size_t first = window.find_first_not_of(white_space);
      text_.consume(std::min(first, window.size()));
      if (first != std::string_view::npos) return window[first];
      if (text_.ended()) return '\0';
    }
  }

  Error syntax_fault(std::string_view reason) const {
    const std::string_view rest = text_.window();
    if (rest.empty()) reason = "the file ends too early";
    if (rest.starts_with("//") || rest.starts_with("/*")) reason = "JSON allows no comments";
    const bool closes = rest.starts_with(']') || rest.starts_with('}');
    return text_.fault(text_.offset(),
                       fmt::format("invalid JSON: {}{}", reason,
                                   closes ? ". Look for a comma before the bracket" : ""));
  }

  /// A fault this near the window's end may be only a word or an escape that the window cuts.
  static constexpr std::size_t max_token = 16;
  static constexpr std::size_t max_suggestions = 100;

  TextReader& text_;
  const std::vector<std::string>& path_;
  const std::function<void(std::string_view)>& on_record_;
};

}  // namespace

void read_json_records(TextReader& text, const std::vector<std::string>& records_path,
                       const std::function<void(std::string_view)>& on_record) {
  RecordFinder(text, records_path, on_record).read_all();
}

bool starts_like_json(std::string_view text) {
  text = trim(text);
  if (!text.starts_with('{') && !text.starts_with('[')) return false;
  // A header may start with a bracket too: "[id],[name]".
  const std::string_view openers = text[0] == '{' ? "\"'}" : "{[]\"0123456789";
  const std::string_view rest = trim(text.substr(1));
  return rest.empty() || openers.find(rest[0]) != std::string_view::npos;
}

void append_on_one_line(std::string& out, std::string_view json) {
  if (json.find('\n') == json.npos && json.find('\r') == json.npos) {
    out += json;
    return;
  }
  bool in_string = false;
  for (std::size_t i = 0; i < json.size(); ++i) {
    if (!in_string && white_space.find(json[i]) != white_space.npos) continue;
    out += json[i];
    if (json[i] == '"') in_string = !in_string;
    if (json[i] == '\\') out += json[++i];
  }
}

}  // namespace culvert::file
