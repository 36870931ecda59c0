#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "connectors/file/bytes/encoding.hpp"
#include "protocol/error.hpp"
#include "protocol/limits.hpp"

namespace culvert::file {

/// A record is held whole, and must still fit a message once it is written as JSON.
inline constexpr std::size_t max_record_bytes = max_line_bytes / 2;

/// A window that moves over a file's text, which is checked to be UTF-8.
class TextReader {
 public:
  TextReader(Content content, const std::string& encoding);
  /// Another reader of the same text, from its start.
  TextReader reopened() const { return {content_, file_.encoding}; }

  /// Valid until the next extend().
  std::string_view window() const { return {data_.get() + begin_, checked_ - begin_}; }
  void consume(std::size_t count) { begin_ += count; }
  /// Reads on until the window starts at `offset`, or the text ends.
  void skip_to(std::uint64_t offset);
  /// Adds text to the window's end, or finds that the file has ended.
  void extend();
  /// Where in the window the line after the one at `start` begins. It extends the window to there.
  std::size_t next_line(std::size_t start);
  /// Whether the window reaches the end of the file.
  bool ended() const { return ended_; }

  /// Of the window's start, in the text.
  std::uint64_t offset() const { return base_ + begin_; }
  /// Starts again at the first whole character from `offset`. Returns false for a compressed or
  /// converted file, and changes nothing.
  bool seek(std::uint64_t offset);

  const std::string& label() const { return content_.label; }
  bool is_sheet() const { return content_.is_sheet; }
  std::string doubt() const { return file_.bytes->doubt(); }
  bool has_byte_order_mark() const { return file_.byte_order_mark; }

  /// It reads the text again, which spares every row the counting of lines. For rising offsets it
  /// carries on from the last.
  std::int64_t line_at(std::uint64_t offset) const;
  /// "orders.csv, line 3"
  std::string place(std::uint64_t offset) const;
  /// A data Error about that place.
  Error fault(std::uint64_t offset, std::string_view message) const {
    return {ErrorKind::data, "{}: {}", place(offset), message};
  }

 private:
  void make_room(std::size_t count);
  void fill();
  void check_text();

  struct LineCount {
    std::unique_ptr<TextReader> text;
    std::int64_t line = 1;
    char previous = '\0';
  };

  Content content_;
  OpenedText file_;
  mutable LineCount counted_;
  std::unique_ptr<char[]> data_;
  std::size_t capacity_ = 0;
  std::uint64_t base_ = 0;  ///< The offset of data_[0].
  std::size_t begin_ = 0;
  std::size_t checked_ = 0;  ///< From here to end_ lies the start of one character.
  std::size_t end_ = 0;
  bool ended_ = false;
  bool after_seek_ = false;
};

/// Takes a row that cannot be read and is left out. Where there is no such handler, the row is an
/// Error.
using BadRowHandler =
    std::function<void(std::uint64_t offset, std::string_view row, std::string_view reason)>;

}  // namespace culvert::file
