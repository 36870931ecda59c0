#pragma once

#include <string>
#include <vector>

#include "protocol/json_scanner.hpp"

namespace culvert {

/// Spells JSON with sorted keys, plain decimals and no spaces, so that equal values give equal
/// text. Stored hashes depend on that text.
class CanonicalJson {
 public:
  /// Once `out` is longer than `limit`, numbers are appended as they are, and the text is of no
  /// use.
  void append(std::string& out, const JsonSlice& value, std::size_t limit = std::string::npos);

 private:
  /// A member that has been written, in the order in which it came.
  struct Member {
    JsonSlice key;
    std::size_t start;  ///< In the output, at its comma.
    std::size_t size;
  };

  void append_value(std::string& out, JsonScanner& scanner);
  void append_object(std::string& out, JsonScanner& scanner);
  void append_scalar(std::string& out, const JsonSlice& value);
  void sort_members(std::string& out, std::size_t first);

  std::size_t limit_ = 0;
  std::vector<Member> members_;  ///< Of all the objects that are open.
  std::string left_;
  std::string right_;
  std::string sorted_;
};

}  // namespace culvert
