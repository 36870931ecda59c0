#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace culvert::file {

/// A file's content, unpacked and converted to UTF-8, without its byte order mark.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// Returns 0 at the end. `buffer` holds at least one character. What cannot be converted comes
  /// out as a byte that is not UTF-8, so that the reader can say where it is.
  virtual std::size_t read(std::span<char> buffer) = 0;

  /// Moves to an offset in the content. Returns false if only reading can get there.
  virtual bool seek(std::uint64_t /*offset*/) { return false; }
};

struct OpenedFile {
  std::unique_ptr<ByteSource> bytes;
  std::string encoding;
  bool byte_order_mark = false;
};

/// gzip is known by its content, and a byte order mark overrides `encoding`; an empty one is UTF-8.
/// Throws a configuration Error for a file that is no text, such as a workbook.
OpenedFile open_bytes(const std::string& path, const std::string& encoding);

}  // namespace culvert::file
