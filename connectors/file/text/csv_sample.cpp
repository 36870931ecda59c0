#include "connectors/file/text/csv_sample.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "connectors/file/text/dates.hpp"
#include "connectors/file/text/numbers.hpp"
#include "connectors/file/text/placeholders.hpp"
#include "protocol/decimal.hpp"

namespace culvert::file {
namespace {

constexpr std::size_t sample_rows = 60;
/// The sample ends at this size once it has a few rows, so that long rows cost little memory.
constexpr std::size_t sample_bytes = std::size_t{64} << 10;

enum class Kind { empty, text, number, date, boolean };

Kind kind_of(std::string_view cell) {
  cell = unpadded(cell);
  std::string json;
  if (cell.empty()) return Kind::empty;
  if (read_number(cell, '.', json) || read_number(cell, ',', json)) return Kind::number;
  if (read_date(cell, DateOrder::day_first) || read_date(cell, DateOrder::month_first)) {
    return Kind::date;
  }
  return read_boolean(cell) ? Kind::boolean : Kind::text;
}

std::size_t usual_width(const std::vector<Row>& rows) {
  std::map<std::size_t, std::size_t> counts;
  for (const Row& row : rows) ++counts[row.width];
  return std::ranges::max_element(
             counts, {}, [](const auto& entry) { return std::pair(entry.second, entry.first); })
      ->first;
}

/// The index of the header. Rows above it are taken for titles only on evidence, because a header
/// that is too short for its rows looks much the same, and must be an error.
std::size_t find_header(const std::vector<Row>& rows) {
  const std::size_t width = usual_width(rows);
  const auto is_comment = [](const Row& row) { return row.cells[0].starts_with("# "); };
  const auto header = std::ranges::find_if(rows, [&](const Row& row) {
    const bool mostly_named = row.cells.size() >= width && row.width * 2 > width;
    return mostly_named && !is_comment(row);
  });
  if (header == rows.begin() || header == rows.end() || !holds_only_names(*header)) return 0;

  const bool above_values = stands_out(*header, {header + 1, rows.end()});
  const auto is_title = [&](const Row& row) {
    if (header->after_gap || (is_comment(row) && (above_values || row.width != width))) return true;
    if (row.width == 1) {
      // "name" above "Smith, John" is the header of a single column.
      const bool phrase = unpadded(row.cells[0]).find(' ') != std::string_view::npos;
      return above_values || (header->width > 1 && !header->cells[1].starts_with(' ') &&
                              (phrase || header->width > 2));
    }
    return above_values && (!holds_only_names(row) || row.cells[1].starts_with(' ') ||
                            row.cells[0].find(':') != std::string::npos);
  };
  if (!std::all_of(rows.begin(), header, is_title)) return 0;
  return static_cast<std::size_t>(header - rows.begin());
}

bool is_spaced(std::span<const Cell> cells) {
  return std::ranges::all_of(cells.subspan(1), [](const Cell& cell) {
    return cell.quoted || cell.text.empty() || cell.text[0] == ' ';
  });
}

/// Many sheets leave their first columns empty.
std::vector<Row> without_margin(std::vector<Row> rows) {
  while (std::ranges::all_of(rows, [](const Row& row) { return row.cells[0].empty(); })) {
    for (Row& row : rows) {
      row.cells.erase(row.cells.begin());
      --row.width;
    }
  }
  return rows;
}

}  // namespace

Row Row::of(std::span<const Cell> cells) {
  Row row{.width = filled_width(cells),
          .quoted = std::ranges::all_of(cells, &Cell::quoted),
          .spaced = is_spaced(cells)};
  for (const Cell& cell : cells) row.cells.emplace_back(cell.text);
  return row;
}

Sample take_sample(TextReader& text, std::size_t start, CsvDialect dialect, bool find_titles) {
  Sample sample{.delimiter = dialect.delimiter};
  CsvSplitter splitter(dialect);
  bool gap = false;
  for (std::size_t next = start; sample.rows.size() < sample_rows;) {
    const std::string_view rest = text.window().substr(next);
    if (rest.empty() && text.ended()) break;
    if (next - start > sample_bytes && sample.rows.size() > 2) break;
    const CsvSplitter::Outcome outcome = splitter.split(rest, text.ended());
    if (outcome == CsvSplitter::Outcome::needs_more && text.window().size() <= max_record_bytes) {
      if (!sample.rows.empty() && rest.size() > sample_bytes) break;
      text.extend();
      continue;
    }
    if (outcome != CsvSplitter::Outcome::row) break;
    Row row = Row::of(splitter.cells());
    row.start = next;
    row.end = next += splitter.size();
    row.after_gap = std::exchange(gap, row.width == 0);
    if (!gap) sample.rows.push_back(std::move(row));
  }
  if (find_titles && !sample.rows.empty()) {
    sample.header = find_header(dialect.sheet ? without_margin(sample.rows) : sample.rows);
  }
  return sample;
}

bool is_value(std::string_view cell) { return kind_of(cell) > Kind::text; }

Words missing_words(const std::vector<std::string>& null_values) {
  Words words(placeholders.begin(), placeholders.end());
  words.insert(null_values.begin(), null_values.end());
  words.insert("");
  return words;
}

bool holds_only_names(const Row& row) {
  return std::ranges::all_of(row.cells, [&](const std::string& cell) {
    const std::int64_t year = parse_integer(unpadded(cell)).value_or(0);
    return kind_of(cell) <= Kind::text ||
           (&cell != row.cells.data() && year >= 1900 && year < 2100);
  });
}

bool stands_out(const Row& row, std::span<const Row> below, const Words& ignored) {
  for (std::size_t i = 0; i < row.cells.size(); ++i) {
    if (ignored.contains(unpadded(row.cells[i]))) continue;
    const Kind own = kind_of(row.cells[i]);
    const auto first = std::ranges::find_if(
        below, [&](const Row& other) { return i < other.width && !other.cells[i].empty(); });
    if (first == below.end()) continue;
    const Kind other = kind_of(first->cells[i]);
    if (other > Kind::text && other != own) return true;
  }
  return false;
}

}  // namespace culvert::file
