#pragma once

#include <string>
#include <string_view>

#include "connectors/file/text/text_reader.hpp"
#include "protocol/json_scanner.hpp"

namespace culvert::file {

/// Invalid JSON. It becomes an Error once it is known whether its line is to be skipped.
struct JsonFault {
  std::uint64_t offset;
  std::string reason;
};

/// Moves through JSON text of any size, holding one value at a time. Its methods throw a JsonFault,
/// and then consume nothing.
class JsonCursor {
 public:
  explicit JsonCursor(TextReader& text) : text_(text) {}

  /// Moves to the next character that is not white space, and returns it; NUL at the end.
  char peek();
  /// At an opening bracket: the same for the character that follows it, without moving.
  char peek_inside();
  bool ended() { return peek() == '\0' && text_.window().empty(); }

  /// Valid until the next call of any method.
  JsonSlice value();
  /// A member's name, and its colon.
  std::string key();
  /// Each returns whether a member or item follows.
  bool enter(char close);
  bool advance(char close);

 private:
  JsonFault fault(std::size_t at, std::string_view reason) const;

  TextReader& text_;
};

}  // namespace culvert::file
