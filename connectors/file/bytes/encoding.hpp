#pragma once

#include <memory>
#include <string>

#include "connectors/file/bytes/byte_source.hpp"

namespace culvert::file {

struct OpenedText {
  /// As UTF-8, without the byte order mark. What cannot be converted comes out as a byte that is
  /// not UTF-8, so that the reader can say where it is.
  std::unique_ptr<ByteSource> bytes;
  std::string encoding;
  bool byte_order_mark = false;
};

/// A byte order mark overrides `encoding`, and an empty one is UTF-8. Throws a configuration Error
/// for content that is no text, such as a PDF document.
OpenedText open_text(const Content& content, const std::string& encoding);

}  // namespace culvert::file
