#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/enum_names.hpp"

namespace culvert::file {

/// How a quote is written inside a quoted field.
enum class Quoting {
  doubled,
  backslash,
  none,     ///< No field is quoted.
  escaped,  ///< No field is quoted, and a backslash escapes anything, as in PostgreSQL's COPY.
  lenient,  ///< Doubled, or not at all.
};

inline constexpr EnumNames<Quoting, 5> quoting_names{
    {"doubled", "backslash", "none", "escaped", "lenient"}};

struct CsvDialect {
  char delimiter = ',';
  Quoting quoting = Quoting::doubled;
  bool spaced = false;  ///< A space after the delimiter is part of it.
  bool sheet = false;   ///< With `escaped`: the form of excel/sheet_text.hpp.
  bool unwrap = false;  ///< ="007" is the text 007.
};

struct Cell {
  std::string_view text;
  bool quoted = false;
  bool escaped = false;
  bool literal = false;  ///< The file says that it is text, whatever it looks like.
};

/// Cuts one row of CSV into cells. Rows end with LF, CRLF or CR.
class CsvSplitter {
 public:
  enum class Outcome { row, needs_more, unclosed_quote, text_after_quote, too_wide };

  /// Far beyond any database's tables; it bounds what a line of delimiters can allocate.
  static constexpr std::size_t max_cells = 100'000;

  explicit CsvSplitter(CsvDialect dialect) : dialect_(dialect) {}

  /// Reads the row that starts `text`. `last` says that nothing follows `text`.
  Outcome split(std::string_view text, bool last);

  /// After `row`; valid while the text is, and until the next split.
  std::span<const Cell> cells() const { return {cells_.data(), count_}; }
  /// The bytes of the row with its line break, or those before the faulty field.
  std::size_t size() const { return size_; }

 private:
  Outcome read_quoted(const char*& next, const char* end, bool last, Cell& cell) const;
  const char* find_closing_quote(const char* next, const char* end, bool& escaped) const;
  void unescape();
  Outcome split_escaped(std::string_view text, bool last);
  void unescape_backslashes();
  void unwrap();

  CsvDialect dialect_;
  std::vector<Cell> cells_;
  std::size_t count_ = 0;
  std::size_t size_ = 0;
  std::string unescaped_;
};

/// Whether this is how exporters keep Excel from making a number of a text: ="007".
inline bool is_wrapped(std::string_view text) {
  return text.size() >= 3 && text.starts_with("=\"") && text.find('"', 2) == text.size() - 1;
}

/// `text` without the spaces, tabs and no-break spaces around it.
std::string_view unpadded(std::string_view text);

/// The number of cells up to the last one that holds more than padding.
std::size_t filled_width(std::span<const Cell> cells);

}  // namespace culvert::file
