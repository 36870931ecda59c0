#include "connectors/file/text/json_cursor.hpp"

#include <algorithm>

namespace culvert::file {
namespace {

constexpr std::string_view white_space = " \t\r\n";
/// A fault this near the window's end may be only a word or an escape that the window cuts.
constexpr std::size_t max_token = 16;

}  // namespace

char JsonCursor::peek() {
  for (;; text_.extend()) {
    const std::string_view window = text_.window();
    const std::size_t first = window.find_first_not_of(white_space);
    text_.consume(std::min(first, window.size()));
    if (first != std::string_view::npos) return window[first];
    if (text_.ended()) return '\0';
  }
}

char JsonCursor::peek_inside() {
  for (;; text_.extend()) {
    const std::string_view window = text_.window();
    const std::size_t first = window.find_first_not_of(white_space, 1);
    if (first != std::string_view::npos) return window[first];
    if (text_.ended() || window.size() > max_record_bytes) return '\0';
  }
}

JsonSlice JsonCursor::value() {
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
      // The scanner's offset within the record gives way to the line within the file.
      const std::string_view message = error.what();
      const std::size_t colon = message.find(": ");
      if (!cut_off())
        throw fault(scanned(), colon == message.npos ? message : message.substr(colon + 2));
    }
    if (window.size() > max_record_bytes) {
      throw text_.fault(text_.offset(),
                        fmt::format("the value is longer than the limit of {} MiB. If it wraps the "
                                    "records, set `records_path`",
                                    max_record_bytes >> 20));
    }
  }
}

std::string JsonCursor::key() {
  if (peek() != '"') throw fault(0, "expected a name in double quotes");
  std::string scratch;
  std::string name(value().value(scratch));
  if (peek() != ':') throw fault(0, "expected a colon");
  text_.consume(1);
  return name;
}

bool JsonCursor::enter(char close) {
  text_.consume(1);
  if (peek() != close) return true;
  text_.consume(1);
  return false;
}

bool JsonCursor::advance(char close) {
  const char found = peek();
  if (found != ',' && found != close) throw fault(0, "expected a comma or a closing bracket");
  text_.consume(1);
  return found == ',';
}

JsonFault JsonCursor::fault(std::size_t at, std::string_view reason) const {
  const std::string_view rest = text_.window().substr(at);
  if (rest.empty()) reason = "the file ends too early";
  if (rest.starts_with("//") || rest.starts_with("/*")) reason = "JSON allows no comments";
  const bool closes = rest.starts_with(']') || rest.starts_with('}');
  return {text_.offset() + at, fmt::format("invalid JSON: {}{}", reason,
                                           closes ? ". Look for a comma before the bracket" : "")};
}

}  // namespace culvert::file
