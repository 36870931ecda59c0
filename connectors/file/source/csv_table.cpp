#include "connectors/file/source/csv_table.hpp"

#include <algorithm>
#include <array>
#include <deque>

namespace culvert::file {
namespace {

bool names_total(std::string_view text) {
  constexpr std::array<std::string_view, 8> words{"Total",       "TOTAL", "Totals", "Grand Total",
                                                  "Grand total", "Sum",   "Summe",  "Gesamt"};
  if (text.empty() || text[0] < 'G' || text[0] > 'T') return false;
  if (text.ends_with(':')) text.remove_suffix(1);
  return std::ranges::count(words, text) > 0;
}

/// Most writers of TSV never quote, and two quotes in their text then join the rows between them.
bool resembles_rows(const Cell& cell) {
  return cell.quoted && cell.text.find('\t') != std::string_view::npos &&
         cell.text.find_first_of("\r\n") != std::string_view::npos;
}

/// Where the last `count` lines that are not blank begin. A compressed file can only be read from
/// its start, so this takes a pass of its own.
std::uint64_t find_footer(TextReader text, CsvDialect dialect, std::size_t count) {
  CsvReader lines(text, {dialect.delimiter, Quoting::none});
  std::deque<std::uint64_t> starts;
  while (lines.next()) {
    if (filled_width(lines.cells()) > 0) starts.push_back(lines.offset());
    if (starts.size() > count) starts.pop_front();
  }
  return starts.empty() ? 0 : starts.front();
}

}  // namespace

CsvLayout enter_table(TextReader& text, const Settings& settings) {
  LayoutSettings given = settings.layout;
  given.null_values = settings.null_values;
  if (settings.format == Format::tsv) given.delimiter = given.delimiter.value_or('\t');
  if (FileName(text.path()).format() == Format::tsv) given.usual_delimiter = '\t';
  CsvLayout layout = detect_layout(text, given);
  if (settings.skip_footer > 0) {
    layout.footer_offset = find_footer({text.path(), settings.encoding}, layout.dialect,
                                       static_cast<std::size_t>(settings.skip_footer));
  }
  text.consume(layout.data_offset);
  return layout;
}

CsvTable::CsvTable(TextReader& text, const CsvLayout& layout, const Settings& settings,
                   std::size_t max_row_bytes)
    : text_(text),
      layout_(layout),
      rows_(text, layout.dialect, max_row_bytes),
      skips_headers_(!settings.layout.header && layout.header.size() > 1) {}

bool CsvTable::next(std::uint64_t end) {
  end = std::min(end, layout_.footer_offset);
  while (text_.offset() < end && rows_.next()) {
    cells_ = rows_.cells();
    if (is_empty_row()) continue;
    if (skips_headers_ && repeats_header()) {
      headers_.add(offset());
      continue;
    }
    closing_total_ = names_total(cells_[0].text) ? Tally{1, offset()} : Tally();
    if (layout_.dialect.delimiter == '\t' && std::ranges::any_of(cells_, resembles_rows))
      swallowed_rows_.add(offset());
    if (first_row_width_ == 0) first_row_width_ = cells_.size();
    if (cells_.size() != layout_.columns.size()) fit_to_header();
    return true;
  }
  return false;
}

bool CsvTable::is_empty_row() const {
  const std::string_view first = cells_[0].text;
  if (!first.empty() && first[0] > ' ' && first[0] < '\x7F') return false;
  // A lone "" is how a table of one column spells an empty text.
  if (layout_.columns.size() == 1 && cells_[0].quoted) return false;
  // DOS ended files with Ctrl-Z, and `copy a+b` still does.
  return filled_width(cells_) == 0 || rows_.as_written() == "\x1A";
}

bool CsvTable::repeats_header() const {
  // The first cell may start with the byte order mark of a file that was joined on.
  return cells_.size() == layout_.header.size() && cells_[0].text.ends_with(layout_.header[0]) &&
         std::ranges::equal(cells_.subspan(1), std::span(layout_.header).subspan(1),
                            [](const Cell& cell, const std::string& name) {
                              return unpadded(cell.text) == unpadded(name);
                            }) &&
         (cells_[0].text == layout_.header[0] || cells_[0].text == "\uFEFF" + layout_.header[0]);
}

void CsvTable::fit_to_header() {
  const std::size_t width = layout_.columns.size();
  if (cells_.size() < width) {
    const auto missing = std::span(layout_.columns).subspan(cells_.size());
    if (std::ranges::any_of(missing, &CsvLayout::Column::named)) short_rows_.add(offset());
    return;
  }
  if (filled_width(cells_) > width) {
    throw text_.fault(
        offset(),
        fmt::format("the row has {} fields, but the {} has {}. Quote the fields that hold "
                    "the delimiter, or check `delimiter` and `skip_rows`",
                    cells_.size(), layout_.header.empty() ? "table" : "header", width));
  }
  if (cells_.size() != first_row_width_) long_rows_.add(offset());
  cells_ = cells_.first(width);
}

void CsvTable::report(Warnings& warnings) const {
  if (layout_.title_rows > 0) {
    warnings.add(WarningCode::file_layout,
                 "{}: this was taken for the header, and the text above it for a title. If that "
                 "is wrong, set `skip_rows`",
                 text_.place(layout_.header_offset));
  }
  const auto tell = [&](const Tally& rows, std::string_view what) {
    if (rows.count > 0) warnings.add(WarningCode::file_layout, "{}: {}", rows.places(text_), what);
  };
  tell(short_rows_, "the row has fewer fields than the header; the missing ones are NULL");
  tell(long_rows_,
       "the row ends in more delimiters than the others; check that none is an unquoted part of "
       "a field");
  tell(swallowed_rows_,
       "a quoted field holds line breaks and tabs. If these are rows, and quotes are ordinary text "
       "in this file, set `quoting: none`");
  tell(closing_total_,
       "the last row looks like a total, and was read as data. To leave it out, set `skip_footer`");
  tell(headers_, "the row repeats the header and was skipped. To keep it, set `header: true`");
}

}  // namespace culvert::file
