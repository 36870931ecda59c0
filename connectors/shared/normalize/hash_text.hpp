#pragma once

#include <string>
#include <string_view>

#include "protocol/json_scanner.hpp"
#include "support/byte_buffer.hpp"

namespace culvert {

/// Builds the text that a row's hash is taken of, such as `1-Ann`. Stored hashes depend on every
/// byte of it, so it can never change.
class HashText {
 public:
  void add(std::string_view value);
  void add_null();
  /// The MD5 in hex, valid until the next call. Starts the next text.
  std::string_view finish();

 private:
  void add_escaped(std::string_view value);

  ByteBuffer text_;          ///< Each value is followed by "-".
  std::size_t counted_ = 0;  ///< Without the NULLs at the end, so a new column changes no hash.
  std::string digest_;
};

/// Appends `value` with sorted keys, plain decimals and no spaces: equal values give equal text.
/// Once `out` is longer than `limit`, numbers are appended as they are, and the text is of no use.
void append_canonical_json(std::string& out, const JsonSlice& value,
                           std::size_t limit = std::string::npos);

}  // namespace culvert
