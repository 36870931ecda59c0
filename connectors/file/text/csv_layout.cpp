#include "connectors/file/text/csv_layout.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "connectors/file/text/dates.hpp"
#include "connectors/file/text/numbers.hpp"
#include "connectors/file/text/placeholders.hpp"
#include "protocol/decimal.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

constexpr std::string_view common_delimiters = ",;\t|";
constexpr std::size_t sample_rows = 60;
/// The sample ends at this size once it has a few rows, so that long rows cost little memory.
constexpr std::size_t sample_bytes = std::size_t{64} << 10;

struct Row {
  std::vector<std::string> cells;
  std::size_t width = 0;  ///< Without the empty cells at the end.
  std::size_t start = 0;
  std::size_t end = 0;
  bool after_gap = false;
  bool quoted = false;  ///< Every cell is.
  bool spaced = false;  ///< Every bare cell but the first starts with a space.
};

/// The first rows that are not empty, as one delimiter cuts them.
struct Sample {
  char delimiter = ',';
  std::vector<Row> rows;
  std::size_t header = 0;

  std::size_t width() const { return rows.empty() ? 0 : rows[header].cells.size(); }

  /// How many rows the delimiter explains.
  std::ptrdiff_t score() const {
    if (width() < 2) return 0;
    return std::ranges::count_if(std::span(rows).subspan(header), [&](const Row& row) {
      return row.cells.size() > 1 && row.width <= width();
    });
  }
};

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

/// Whether no cell is a value. Years name the columns of many tables.
bool holds_only_names(const Row& row) {
  return std::ranges::all_of(row.cells, [&](const std::string& cell) {
    const std::int64_t year = parse_integer(unpadded(cell)).value_or(0);
    return kind_of(cell) <= Kind::text ||
           (&cell != row.cells.data() && year >= 1900 && year < 2100);
  });
}

/// Whether some cell of `row`, other than those in `ignored`, is of another kind than the values
/// below it.
bool stands_out(const Row& row, std::span<const Row> below,
                const std::set<std::string_view>& ignored = {}) {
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

/// As pandas heads a table that has no names, or a pivot by month: ",0,1,2".
bool numbers_the_columns(const Row& row) {
  if (row.cells.size() < 2 || !row.cells[0].empty()) return false;
  std::size_t next = row.cells[1] == "0" ? 0 : 1;
  return std::all_of(row.cells.begin() + 1, row.cells.end(),
                     [&](const std::string& cell) { return cell == std::to_string(next++); });
}

bool is_header(const Row& row, std::span<const Row> below, const LayoutSettings& settings) {
  // A missing value stands out too, and is no name.
  std::set<std::string_view> nulls(placeholders.begin(), placeholders.end());
  nulls.insert(settings.null_values.begin(), settings.null_values.end());
  nulls.insert("");
  return holds_only_names(row) || numbers_the_columns(row) || stands_out(row, below, nulls);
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
    Row row{{}, filled_width(splitter.cells()), next, next + splitter.size(), gap};
    next = row.end;
    gap = row.width == 0;
    if (gap) continue;
    for (const Cell& cell : splitter.cells()) row.cells.emplace_back(cell.text);
    row.quoted = std::ranges::all_of(splitter.cells(), &Cell::quoted);
    row.spaced = is_spaced(splitter.cells());
    sample.rows.push_back(std::move(row));
  }
  if (find_titles && !sample.rows.empty()) sample.header = find_header(sample.rows);
  return sample;
}

std::string describe(char delimiter) {
  return delimiter == '\t' ? "tab" : fmt::format("'{}'", delimiter);
}

Sample best_sample(TextReader& text, std::size_t start, const LayoutSettings& settings) {
  const bool find_titles = !settings.skip_rows && settings.header.value_or(true);
  const auto sample = [&](char delimiter) {
    return take_sample(text, start, {delimiter, settings.quoting}, find_titles);
  };
  if (settings.delimiter) return sample(*settings.delimiter);

  std::vector<Sample> samples;
  for (const char delimiter : common_delimiters) samples.push_back(sample(delimiter));
  const auto is_usual = [&](const Sample& one) {
    return one.delimiter == settings.usual_delimiter;
  };
  std::ranges::stable_sort(samples, std::greater(), [&](const Sample& one) {
    return std::tuple(one.score(), is_usual(one), one.score() > 0 ? one.width() : 0);
  });
  const Sample& best = samples[0];
  const Sample& rival = samples[1];
  if (best.score() > 0 && best.score() == rival.score() && !is_usual(best) &&
      best.width() < 2 * rival.width()) {
    throw Error(ErrorKind::configuration,
                "{}: both {} and {} could separate the fields. Set `delimiter`", text.path(),
                describe(best.delimiter), describe(rival.delimiter));
  }
  return std::move(samples[0]);
}

/// Where the line after the one at `start` begins.
std::size_t next_line(TextReader& text, std::size_t start) {
  std::size_t end = 0;
  while ((end = text.window().find_first_of("\r\n", start)) >= text.window().size() - 1 &&
         !text.ended() && text.window().size() <= max_record_bytes) {
    text.extend();
  }
  if (end == std::string_view::npos) return text.window().size();
  return end + (text.window().substr(end, 2) == "\r\n" ? 2 : 1);
}

bool can_delimit(char c) {
  return static_cast<signed char>(c) > 0 && c != '"' && c != '\r' && c != '\n';
}

/// The delimiter that Excel's "sep=;" line declares.
std::optional<char> declared_delimiter(std::string_view line) {
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.size() < 5 || ascii_lower(line.substr(0, 4)) != "sep=") return std::nullopt;
  const char delimiter = line[4];
  const bool alone = line.find_first_not_of(",;\t|\"\r\n", 5) == std::string_view::npos;
  return alone && can_delimit(delimiter) ? std::optional(delimiter) : std::nullopt;
}

std::vector<CsvLayout::Column> name_columns(const std::vector<std::string>& header) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::vector<CsvLayout::Column> columns;
  std::set<std::string> written;
  for (const std::string& cell : header) {
    const std::string name(trim(unpadded(replace_all(cell, byte_order_mark, ""))));
    columns.push_back({name, !name.empty()});
    written.insert(name);
  }
  std::set<std::string> given;
  std::map<std::string, int> repeats;
  for (CsvLayout::Column& column : columns) {
    if (column.named && given.insert(column.name).second) continue;
    const std::string base =
        column.named ? column.name : fmt::format("column_{}", given.size() + 1);
    column.name = base;
    while (written.contains(column.name) || !given.insert(column.name).second) {
      column.name = fmt::format("{}_{}", base, ++repeats[base] + 1);
    }
  }
  return columns;
}

}  // namespace

CsvLayout detect_layout(TextReader& text, const LayoutSettings& given) {
  LayoutSettings settings = given;
  if (text.window().empty()) text.extend();
  std::size_t start = next_line(text, 0);
  if (const auto declared = declared_delimiter(text.window().substr(0, start))) {
    settings.delimiter = settings.delimiter.value_or(*declared);
  } else {
    start = 0;
  }
  const std::int64_t skipped = settings.skip_rows.value_or(0);
  for (std::int64_t line = start > 0 ? 1 : 0; line < skipped; ++line) {
    const std::size_t previous = std::exchange(start, next_line(text, start));
    if (start == previous) break;
  }

  const Sample sample = best_sample(text, start, settings);
  CsvLayout layout{.dialect = {sample.delimiter, settings.quoting},
                   .columns = name_columns(settings.names),
                   .header_offset = start,
                   .data_offset = start};
  // A fault in the first row is left for the reader of rows to report.
  if (sample.rows.empty() || !settings.names.empty()) return layout;
  const Row& first = sample.rows[sample.header];
  if (!settings.header.value_or(true)) {
    layout.columns = name_columns(std::vector<std::string>(first.cells.size()));
    return layout;
  }
  const std::span<const Row> below = std::span(sample.rows).subspan(sample.header + 1);
  if (!settings.header && !is_header(first, below, settings)) {
    throw Error(ErrorKind::configuration,
                "{} looks like data, not like column names. Set `header` to false or to a list of "
                "names; or to true if it is the header; or set `skip_rows` if it is a title",
                text.place(first.start));
  }
  layout.columns = name_columns(first.cells);
  layout.always_quoted =
      first.quoted && first.width > 1 && std::ranges::all_of(below, &Row::quoted);
  layout.dialect.spaced = !given.delimiter && first.width > 1 && first.cells[1].starts_with(' ') &&
                          first.spaced && std::ranges::all_of(below, &Row::spaced);
  layout.header = first.cells;
  layout.header_offset = first.start;
  layout.data_offset = first.end;
  layout.title_rows = sample.header;
  return layout;
}

std::optional<char> parse_delimiter(const Json& setting) {
  const std::string& text = setting.text();
  if (setting.is_null()) return std::nullopt;
  if (text == "tab" || text == "\\t") return '\t';
  if (text.size() == 1 && can_delimit(text[0])) return text[0];
  throw Error(
      ErrorKind::configuration,
      "`delimiter` must be `tab` or one ASCII character other than a quote or a line break");
}

}  // namespace culvert::file
