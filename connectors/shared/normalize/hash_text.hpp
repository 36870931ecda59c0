#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "connectors/shared/normalize/md5_lanes.hpp"
#include "protocol/json_scanner.hpp"
#include "support/byte_buffer.hpp"

namespace culvert {

/// Room for a digest that is not known yet.
struct Blank {
  ByteBuffer* buffer;
  std::size_t offset;
};

/// Builds the texts that rows' hashes are taken of, such as `1-Ann`, and hashes many at once.
/// Stored hashes depend on every byte of a text, so its form can never change.
class HashTexts {
 public:
  [[gnu::always_inline]] void add(std::string_view value) {
    char* const out = texts_.extend(value.size() + 1);
    out[value.size()] = '-';
    if (bytes::copy_and_test(out, value, needs_escape)) escape_last(value);
    counted_ = texts_.size();
  }
  void add_null();
  /// Adds a value that is another row's hash. It must be filled in before flush().
  Blank add_blank();
  /// Starts the next text.
  void end_text();

  /// Has flush() write the MD5 of the text that was ended last, in hex.
  void deliver_to(Blank blank) { deliveries_.push_back({ends_.size() - 1, blank}); }
  std::size_t waiting_bytes() const { return texts_.size(); }
  void flush();

 private:
  struct Delivery {
    std::size_t text;
    Blank blank;
  };

  static constexpr auto needs_escape = [](auto c) { return (c == '\\') | (c == '-'); };

  void escape_last(std::string_view value);

  ByteBuffer texts_;         ///< In the text at hand, each value is followed by "-".
  std::size_t start_ = 0;    ///< Of that text.
  std::size_t counted_ = 0;  ///< Its end without the last NULLs, so a new column changes no hash.
  std::vector<std::size_t> ends_;
  std::vector<Delivery> deliveries_;
  std::vector<HexDigest> digests_;
};

}  // namespace culvert
