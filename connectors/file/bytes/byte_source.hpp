#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "support/files.hpp"

namespace culvert::file {

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// Returns 0 at the end. `buffer` has room for at least one character.
  virtual std::size_t read(std::span<char> buffer) = 0;
  /// Moves to an offset. Returns false if only reading can get there.
  virtual bool seek(std::uint64_t /*offset*/) { return false; }
  /// Why the bytes read so far may not be what the user expects; usually empty.
  virtual std::string doubt() const { return ""; }
};

/// One table's bytes, which can be read again and again: a file, a member of a ZIP archive or a
/// sheet of a workbook.
struct Content {
  std::string label;  ///< For messages. It ends in the extension, if there is one.
  std::function<std::unique_ptr<ByteSource>()> open;
  bool is_sheet = false;  ///< The bytes are in the form that excel/sheet_text.hpp describes.
};

/// A file as it is stored, on this machine or elsewhere.
struct RawFile {
  std::string path;
  std::function<FileDescriptor()> open;  ///< Each descriptor has an offset of its own.

  static RawFile at(const std::string& path);
};

Content plain_content(const RawFile& file);

}  // namespace culvert::file
