#pragma once

#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>

#include "protocol/text.hpp"

namespace culvert {

/// Sixteen bytes, in lower case and with hyphens.
inline void append_uuid(std::string& out, std::string_view bytes) {
  const std::size_t start = out.size();
  append_hex(out, bytes);
  for (const std::size_t at : {8, 13, 18, 23}) out.insert(start + at, 1, '-');
}

/// The other way, for a text that is known to be one.
inline std::string uuid_bytes(std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; at + 1 < text.size(); at += 2) {
    if (text[at] == '-') ++at;
    unsigned byte = 0;
    std::from_chars(text.data() + at, text.data() + std::min(at + 2, text.size()), byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace culvert
