#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "protocol/json_scanner.hpp"
#include "protocol/json_string.hpp"

namespace culvert {

/// Appends a text that should be JSON, on one line. One that is not goes as a string.
inline void append_document(std::string& out, std::string_view text) {
  try {
    scan_json(text);
  } catch (const Error&) {
    return append_json_string(out, text);
  }
  out += text;
  std::replace_if(
      out.end() - std::ssize(text), out.end(), [](char c) { return c == '\n' || c == '\r'; }, ' ');
}

}  // namespace culvert
