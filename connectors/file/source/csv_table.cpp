#include "connectors/file/source/csv_table.hpp"

#include <algorithm>
#include <array>
#include <deque>

#include "protocol/text.hpp"

namespace culvert::file {
namespace {

bool names_total(std::span<const Cell> cells) {
  const auto label =
      std::ranges::find_if(cells, [](const Cell& cell) { return !cell.text.empty(); });
  std::string_view text = label == cells.end() ? "" : label->text;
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

/// Calls `visit` with the offset of each line that is not blank. A compressed file can only be read
/// from its start, so this takes a pass of its own.
void for_each_line(TextReader text, char delimiter,
                   const std::function<void(std::uint64_t)>& visit) {
  for (CsvReader lines(text, {delimiter, Quoting::none}); lines.next();) {
    if (filled_width(lines.cells()) > 0) visit(lines.offset());
  }
}

/// Where the last `count` lines that are not blank begin.
std::uint64_t find_footer(const TextReader& text, char delimiter, std::int64_t count) {
  std::deque<std::uint64_t> starts;
  for_each_line(text.reopened(), delimiter, [&](std::uint64_t offset) {
    starts.push_back(offset);
    if (std::ssize(starts) > count) starts.pop_front();
  });
  return starts.empty() ? 0 : starts.front();
}

/// Whether a row has several names, all different, and no gaps between them.
bool could_be_header(const Row& row) {
  const auto first = std::ranges::find_if_not(row.cells, &std::string::empty);
  const std::span<const std::string> names(
      first, row.cells.begin() + static_cast<std::ptrdiff_t>(row.width));
  const Words different(names.begin(), names.end());
  return names.size() > 1 && different.size() == names.size() && !different.contains("") &&
         std::ranges::none_of(names, is_value);
}

}  // namespace

CsvLayout enter_table(TextReader& text, const Settings& settings) {
  LayoutSettings given = settings.layout;
  given.null_values = settings.null_values;
  if (settings.format == Format::tsv) given.delimiter = given.delimiter.value_or('\t');
  if (FileName(text.label()).format() == Format::tsv || given.quoting == Quoting::escaped) {
    given.usual_delimiter = '\t';
  }
  if (text.is_sheet()) {
    given.delimiter = '\t';
    given.quoting = Quoting::escaped;
    given.sheet = true;
    if (settings.range)
      given.skip_rows = settings.range->first.row - 1 + given.skip_rows.value_or(0);
  }
  CsvLayout layout = detect_layout(text, given);
  if (const std::int64_t count = settings.skip_footer.value_or(0); count > 0) {
    layout.footer_offset = find_footer(text, layout.dialect.delimiter, count);
  }
  text.skip_to(layout.data_offset);
  return layout;
}

BadRowHandler quiet_handler(const Settings& settings) {
  if (!settings.skips_bad_rows) return {};
  return [](std::uint64_t /*offset*/, std::string_view /*row*/, std::string_view /*reason*/) {};
}

CsvTable::CsvTable(TextReader& text, const CsvLayout& layout, const Settings& settings,
                   BadRowHandler skip, std::size_t max_row_bytes)
    : text_(text),
      layout_(layout),
      settings_(settings),
      skip_(std::move(skip)),
      rows_(text, layout.dialect, max_row_bytes, skip_),
      skips_headers_(!settings.layout.header && layout.header.size() > 1) {}

bool CsvTable::next(std::uint64_t end) {
  end = std::min(end, layout_.footer_offset);
  while (text_.offset() < end && rows_.next()) {
    // A row that was skipped may have led past the end.
    if (rows_.offset() >= layout_.footer_offset) break;
    cells_ = rows_.cells();
    if (!settings_.keeps_empty_rows && is_empty_row()) {
      after_gap_ = true;
      continue;
    }
    if (skips_headers_ && repeats_header()) {
      headers_.add(offset());
      continue;
    }
    closing_total_ = names_total(cells_) ? Tally{1, offset()} : Tally();
    if (layout_.dialect.delimiter == '\t' && layout_.dialect.quoting != Quoting::escaped &&
        std::ranges::any_of(cells_, resembles_rows)) {
      swallowed_rows_.add(offset());
    }
    if (first_row_.cells.empty()) first_row_ = Row::of(cells_);
    if (after_gap_ || possible_header_) watch_for_second_table();
    if (cells_.size() != layout_.columns.size() && !fit_to_header()) continue;
    return true;
  }
  return false;
}

/// A row of names after a blank line is a header if it has text where other rows have values.
void CsvTable::watch_for_second_table() {
  const bool after_gap = std::exchange(after_gap_, false);
  if (second_table_) return;
  const Words missing = missing_words(settings_.null_values);
  Row row = Row::of(cells_);
  if (const auto header = std::exchange(possible_header_, std::nullopt)) {
    if (stands_out(*header, {&row, 1}, missing)) second_table_ = header->start;
  }
  if (second_table_ || !after_gap || !could_be_header(row)) return;
  row.start = offset();
  if (stands_out(row, {&first_row_, 1}, missing)) {
    second_table_ = row.start;
  } else {
    possible_header_ = std::move(row);
  }
}

std::string CsvTable::second_table_advice(std::uint64_t offset) const {
  const std::int64_t line = text_.line_at(offset);
  if (text_.is_sheet()) {
    return fmt::format("choose one with `range`: the first ends above row {}", line);
  }
  std::int64_t lines_left = 0;
  for_each_line(text_.reopened(), layout_.dialect.delimiter,
                [&](std::uint64_t start) { lines_left += start >= offset ? 1 : 0; });
  return fmt::format("set `skip_rows: {}` to read that one, or `skip_footer: {}` to read the first",
                     line - 1, lines_left);
}

bool CsvTable::is_empty_row() const {
  // COPY writes a row of NULLs as such, and ends its data with "\.".
  if (layout_.dialect.quoting == Quoting::escaped && !layout_.dialect.sheet) {
    if (cells_.size() > 1) return false;
    const std::string_view line = trim(rows_.as_written());
    return line == "\\." || (line.empty() && layout_.columns.size() > 1);
  }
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

/// Returns false if the row is skipped.
bool CsvTable::fit_to_header() {
  const std::size_t width = layout_.columns.size();
  if (cells_.size() < width) {
    const auto missing = std::span(layout_.columns).subspan(cells_.size());
    // A sheet does not store the empty cells at the end of a row.
    if (!text_.is_sheet() && std::ranges::any_of(missing, &CsvLayout::Column::named)) {
      short_rows_.add(offset());
    }
    return true;
  }
  if (filled_width(cells_) <= width) {
    if (cells_.size() != first_row_.cells.size() && !text_.is_sheet()) long_rows_.add(offset());
    cells_ = cells_.first(width);
    return true;
  }
  std::string reason = fmt::format(
      "the row has {} fields, but the {} has {}. {}", cells_.size(),
      layout_.header.empty() ? "table" : "header", width,
      text_.is_sheet()
          ? "Set `range` to the table's cells"
          : "Quote the fields that hold the delimiter, or check `delimiter` and `skip_rows`");
  if (skip_) {
    skip_(offset(), rows_.as_written(), reason);
    return false;
  }
  if (second_table_ || could_be_header(Row::of(cells_))) {
    const std::uint64_t start = second_table_.value_or(offset());
    reason +=
        fmt::format(". If a second table starts at {} {}, {}", text_.is_sheet() ? "row" : "line",
                    text_.line_at(start), second_table_advice(start));
  }
  throw text_.fault(offset(), reason);
}

void CsvTable::report(Warnings& warnings) const {
  for (const auto& [offset, doubt] : layout_.doubts) {
    warnings.add(WarningCode::file_layout, "{}: {}", text_.place(offset), doubt);
  }
  if (second_table_ && settings_.skip_footer != 0) {
    warnings.add(
        WarningCode::file_layout,
        "{}: a second table seems to start here, and was read under the first one's columns. "
        "If so, {}; if not, set `skip_footer: 0`",
        text_.place(*second_table_), second_table_advice(*second_table_));
  }
  if (const std::string doubt = text_.doubt(); !doubt.empty()) {
    warnings.add(WarningCode::file_types, "{}", doubt);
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
  tell(settings_.skip_footer == 0 ? Tally() : closing_total_,
       "the last row looks like a total, and was read as data. To leave it out, set `skip_footer`");
  tell(headers_, "the row repeats the header and was skipped. To keep it, set `header: true`");
}

}  // namespace culvert::file
