#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "protocol/limits.hpp"

namespace culvert {

/// Cuts a stream of bytes into lines. The caller reads into space(), reports the count to
/// filled(), and takes next_line() until it is empty.
class LineBuffer {
 public:
  explicit LineBuffer(std::size_t max_line = max_line_bytes) : max_line_(max_line) {}

  /// Room for the next read. Invalidates the lines taken so far.
  std::span<char> space();
  void filled(std::size_t count) { end_ += count; }

  /// The next whole line without its "\n" or "\r\n". Throws a data Error once a line has passed
  /// the limit.
  std::optional<std::string_view> next_line();
  /// The same, but all the whole lines at once, with their line breaks. Empty if there is none.
  std::string_view next_lines();
  /// Passes over the whole lines that come next and start with `prefix`, which is not empty.
  /// Returns their number, and makes `line`, the last one taken, reach to their end.
  std::size_t extend(std::string_view& line, std::string_view prefix);

  /// The bytes after the last line break.
  std::string_view unfinished() const { return {data_.get() + begin_, end_ - begin_}; }
  std::string_view take_unfinished();

 private:
  std::size_t max_line_;
  std::unique_ptr<char[]> data_;
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;
  std::size_t searched_ = 0;  ///< No line break lies between begin_ and here.
  std::size_t end_ = 0;
};

}  // namespace culvert
