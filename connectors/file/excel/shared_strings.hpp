#pragma once

#include <cstdint>
#include <cstdio>
#include <deque>
#include <memory>
#include <string>

#include "connectors/file/excel/xml_reader.hpp"

namespace culvert::file {

/// Gathers the text of one cell or shared string from its runs.
class RichText {
 public:
  void open(std::string_view element);
  void close(std::string_view element);
  void add(std::string_view piece);

  /// Sets `text` to what has been gathered, and starts again.
  void take(std::string& text);

 private:
  std::string text_;
  bool in_text_ = false;
  bool in_reading_aid_ = false;  ///< Japanese cells carry their pronunciation.
};

/// Undoes the "_x000D_" in which a workbook writes what XML cannot hold.
void unescape_cell_text(std::string& text);

/// The texts that a workbook's cells name by number. A large table overflows into a temporary file.
class SharedStrings {
 public:
  SharedStrings() = default;
  explicit SharedStrings(const Content& part);

  /// Returns false if there is no such text.
  bool get(std::size_t index, std::string& text) const;

 private:
  void add(const std::string& text);

  std::deque<std::uint64_t> ends_;
  std::string first_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> rest_{nullptr, std::fclose};
};

}  // namespace culvert::file
