#include "connectors/file/text/csv_splitter.hpp"

#include <bit>

#include "protocol/bytes.hpp"

namespace culvert::file {
namespace {

/// The first of three characters; otherwise `end`.
inline const char* find_any(const char* next, const char* end, char a, char b, char c) {
  return bytes::find(next, end, [=](auto x) {
    using Byte = signed char;
    return (x == Byte(a)) | (x == Byte(b)) | (x == Byte(c));
  });
}

/// Finds the delimiters and line breaks of a row. It looks at 64 bytes at once, which hold several.
class FieldEnds {
 public:
  FieldEnds(const char* start, const char* end, char delimiter)
      : end_(end), delimiter_(static_cast<signed char>(delimiter)), block_end_(start) {}

  /// `from` must not go back.
  [[gnu::always_inline]] const char* find(const char* from) {
    for (;; from = block_end_) {
      if (from >= block_end_) {
        if (end_ - from < block_bytes) return bytes::find(from, end_, test());
        look_at(from);
      }
      const std::uint64_t ahead = found_ >> (block_bytes - (block_end_ - from));
      if (ahead != 0) return from + std::countr_zero(ahead);
    }
  }

 private:
  static constexpr std::ptrdiff_t block_bytes = 64;

  struct Test {
    signed char delimiter;
    auto operator()(auto c) const { return (c == delimiter) | (c == '\n') | (c == '\r'); }
  };
  Test test() const { return {delimiter_}; }

  void look_at(const char* block) {
    found_ = 0;
#pragma GCC unroll 4
    for (int at = 0; at < block_bytes; at += 16) {
      found_ |= std::uint64_t{bytes::mask_of(test()(bytes::load<bytes::Block>(block + at)))} << at;
    }
    block_end_ = block + block_bytes;
  }

  const char* end_;
  signed char delimiter_;
  const char* block_end_;
  std::uint64_t found_ = 0;
};

const char* skip_spaces(const char* next, const char* end, char delimiter) {
  while (next != end && *next == ' ' && delimiter != ' ') ++next;
  return next;
}

/// The quote that closes a field whose own quotes are not doubled; `end` if its line has none. A
/// quote before the delimiter is part of the text if it pairs with an earlier one, as in
/// "say "hi", then go".
const char* find_last_quote(const char* next, const char* end, char delimiter) {
  const char* unpaired = end;
  for (bool paired = true; (next = find_any(next, end, '"', '\n', '\r')) != end && *next == '"';
       paired = !paired) {
    const char* const quote = next++;
    if (next == end || *next == '\n' || *next == '\r')
      return paired || unpaired == end ? quote : unpaired;
    if (*next != delimiter) continue;
    if (paired || (next + 1 != end && next[1] == '"'))
      return paired || unpaired == end ? quote : unpaired;
    if (unpaired == end) unpaired = quote;
  }
  return unpaired;
}

char escaped_character(char c) {
  constexpr std::string_view letters = "nrtbfv0Z";
  constexpr std::string_view meanings{"\n\r\t\b\f\v\0\x1A", letters.size()};
  const std::size_t index = letters.find(c);
  return index == letters.npos ? c : meanings[index];
}

}  // namespace

CsvSplitter::Outcome CsvSplitter::split(std::string_view text, bool last) {
  if (dialect_.quoting == Quoting::escaped) return split_escaped(text, last);
  const char delimiter = dialect_.delimiter;
  const bool quotes = dialect_.quoting != Quoting::none;
  const char* next = text.data();
  const char* const end = next + text.size();
  std::size_t count = 0;
  bool escaped = false;
  FieldEnds field_ends(next, end, delimiter);
  for (std::size_t room = cells_.size();; ++next) {
    if (count == room) {
      if (count == max_cells) return size_ = 0, Outcome::too_wide;
      cells_.resize(++room);
    }
    Cell& cell = cells_[count++];
    cell.quoted = cell.escaped = false;
    const char* const start = next;
    if (next != end && (*next == '"' || *next == ' ') && quotes) [[unlikely]] {
      // A copy, so that `next` can stay in a register.
      const char* after = next;
      const Outcome outcome = read_quoted(after, end, last, cell);
      size_ = static_cast<std::size_t>(start - text.data());
      if (outcome != Outcome::row) return outcome;
      escaped |= cell.escaped;
      next = after;
    }
    if (!cell.quoted) {
      next = field_ends.find(start);
      cell.text = {start, next};
    }
    if (next == end || *next != delimiter) break;
    if (dialect_.spaced && next + 1 != end && next[1] == ' ') ++next;
  }
  // A CR at the end may be the first half of a CRLF.
  if (!last && (next == end || (*next == '\r' && next + 1 == end))) return Outcome::needs_more;
  if (next != end) next += *next == '\r' && next + 1 != end && next[1] == '\n' ? 2 : 1;
  count_ = count;
  size_ = static_cast<std::size_t>(next - text.data());
  if (escaped) unescape();
  if (dialect_.unwrap) unwrap();
  return Outcome::row;
}

/// Leaves `cell` unquoted if the field turns out to be.
CsvSplitter::Outcome CsvSplitter::read_quoted(const char*& next, const char* end, bool last,
                                              Cell& cell) const {
  const char delimiter = dialect_.delimiter;
  const char* const open = skip_spaces(next, end, delimiter);
  if (open == end || *open != '"') return Outcome::row;
  bool escaped = false;
  const char* const close = find_closing_quote(open + 1, end, escaped);
  if (close == end && !last) return Outcome::needs_more;
  const char* const after = close == end ? end : skip_spaces(close + 1, end, delimiter);
  if (close != end && (after == end || *after == delimiter || *after == '\n' || *after == '\r')) {
    cell = {{open + 1, close}, true, escaped};
    next = after;
    return Outcome::row;
  }
  if (dialect_.quoting == Quoting::lenient) {
    if (!last && find_any(open, end, '\n', '\r', '\r') == end) return Outcome::needs_more;
    if (const char* const quote = find_last_quote(open + 1, end, delimiter); quote != end) {
      cell = {{open + 1, quote}, true};
      next = quote + 1;
      return Outcome::row;
    }
  }
  if (close == end) return Outcome::unclosed_quote;
  // Most writers of TSV never quote, so `"Hello," she said` is text there.
  const bool verbatim = delimiter == '\t' && close[-1] != '\\' &&
                        find_any(open, close, delimiter, '\n', '\r') == close;
  return verbatim ? Outcome::row : Outcome::text_after_quote;
}

const char* CsvSplitter::find_closing_quote(const char* next, const char* end,
                                            bool& escaped) const {
  const char escape = dialect_.quoting == Quoting::backslash ? '\\' : '"';
  for (;; next += 2) {
    next = find_any(next, end, '"', escape, escape);
    if (next == end) return end;
    if (next + 1 == end) return *next == '"' ? next : end;
    if (*next == '"' && next[1] != '"') return next;
    escaped = true;
  }
}

void CsvSplitter::unescape() {
  unescaped_.clear();
  unescaped_.reserve(size_);  // Cells point into it, so it must not move.
  for (Cell& cell : std::span(cells_.data(), count_)) {
    if (!cell.escaped) continue;
    const char escape = dialect_.quoting == Quoting::backslash ? '\\' : '"';
    const std::size_t start = unescaped_.size();
    const char* const end = cell.text.data() + cell.text.size();
    for (const char* next = cell.text.data();;) {
      const char* const pair = find_any(next, end, '"', escape, escape);
      unescaped_.append(next, static_cast<std::size_t>(pair - next));
      if (pair == end) break;
      if (pair[1] != '"' && pair[1] != '\\') unescaped_ += pair[0];
      unescaped_ += pair[1];
      next = pair + 2;
    }
    cell.text = std::string_view(unescaped_).substr(start);
  }
}

CsvSplitter::Outcome CsvSplitter::split_escaped(std::string_view text, bool last) {
  const char* next = text.data();
  const char* const end = next + text.size();
  std::size_t count = 0;
  for (;; ++next) {
    if (count == max_cells) return size_ = 0, Outcome::too_wide;
    if (count == cells_.size()) cells_.emplace_back();
    const char* const start = next;
    const char* plain = next;  // What follows the last escape.
    // MySQL does not escape a CR, so only LF ends a row.
    while ((next = find_any(next, end, dialect_.delimiter, '\n', '\\')) != end && *next == '\\') {
      plain = next += std::min<std::ptrdiff_t>(2, end - next);
    }
    const bool crlf = next != end && *next == '\n' && next != plain && next[-1] == '\r';
    cells_[count++] = {.text = {start, next - (crlf ? 1 : 0)}, .escaped = plain != start};
    if (next == end || *next != dialect_.delimiter) break;
  }
  if (next == end && !last) return Outcome::needs_more;
  count_ = count;
  size_ = static_cast<std::size_t>(next - text.data()) + (next == end ? 0 : 1);
  unescape_backslashes();
  return Outcome::row;
}

void CsvSplitter::unescape_backslashes() {
  unescaped_.clear();
  unescaped_.reserve(size_);  // Cells point into it, so it must not move.
  for (Cell& cell : std::span(cells_.data(), count_)) {
    if (cell.text == "\\N") {
      cell = {};
      continue;
    }
    cell.literal = dialect_.sheet && cell.text.starts_with('\'');
    if (cell.literal) cell.text.remove_prefix(1);
    // Outside a sheet NULL has its own spelling, so an empty field is an empty text.
    cell.quoted = !dialect_.sheet;
    if (!cell.escaped) continue;
    const std::size_t start = unescaped_.size();
    for (std::size_t i = 0; i < cell.text.size(); ++i) {
      const bool escape = cell.text[i] == '\\' && i + 1 < cell.text.size();
      unescaped_ += escape ? escaped_character(cell.text[++i]) : cell.text[i];
    }
    cell.text = std::string_view(unescaped_).substr(start);
  }
}

void CsvSplitter::unwrap() {
  for (Cell& cell : std::span(cells_.data(), count_)) {
    cell.literal = is_wrapped(cell.text);
    if (cell.literal) cell = {cell.text.substr(2, cell.text.size() - 3), true, false, true};
  }
}

std::string_view unpadded(std::string_view text) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  for (std::size_t size = 0; size != text.size();) {
    size = text.size();
    if (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
    if (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
    if (text.starts_with(no_break_space)) text.remove_prefix(no_break_space.size());
    if (text.ends_with(no_break_space)) text.remove_suffix(no_break_space.size());
  }
  return text;
}

std::size_t filled_width(std::span<const Cell> cells) {
  std::size_t width = cells.size();
  while (width > 0 && unpadded(cells[width - 1].text).empty()) --width;
  return width;
}

}  // namespace culvert::file
