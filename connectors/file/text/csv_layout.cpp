#include "connectors/file/text/csv_layout.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "connectors/file/text/csv_reader.hpp"
#include "connectors/file/text/csv_sample.hpp"
#include "connectors/file/text/layout_doubts.hpp"
#include "protocol/decimal.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

constexpr std::string_view common_delimiters = ",;\t|";
/// As pandas heads a table that has no names, or a pivot by month: ",0,1,2".
bool numbers_the_columns(const Row& row) {
  if (row.cells.size() < 2 || !row.cells[0].empty()) return false;
  std::size_t next = row.cells[1] == "0" ? 0 : 1;
  return std::all_of(row.cells.begin() + 1, row.cells.end(),
                     [&](const std::string& cell) { return cell == std::to_string(next++); });
}

bool is_header(const Row& row, std::span<const Row> below, const LayoutSettings& settings) {
  // A missing value stands out too, and is no name.
  return holds_only_names(row) || numbers_the_columns(row) ||
         stands_out(row, below, missing_words(settings.null_values));
}

std::string describe(char delimiter) {
  return delimiter == '\t' ? "tab" : fmt::format("'{}'", delimiter);
}

Sample best_sample(TextReader& text, std::size_t start, const LayoutSettings& settings) {
  const bool find_titles = !settings.skip_rows && settings.header.value_or(true);
  const auto sample = [&](char delimiter) {
    return take_sample(text, start, settings.dialect(delimiter), find_titles);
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
                "{}: both {} and {} could separate the fields. Set `delimiter`", text.label(),
                describe(best.delimiter), describe(rival.delimiter));
  }
  return std::move(samples[0]);
}

/// Where the rows begin that follow the `count` which start at `start`.
std::size_t pass_rows(const TextReader& text, std::size_t start, CsvDialect dialect,
                      std::int64_t count) {
  TextReader ahead = text.reopened();
  ahead.skip_to(start);
  for (CsvReader rows(ahead, dialect); count > 0 && rows.next();) --count;
  return ahead.offset();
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

}  // namespace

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

CsvLayout detect_layout(TextReader& text, const LayoutSettings& given) {
  LayoutSettings settings = given;
  if (text.window().empty()) text.extend();
  std::size_t start = text.next_line(0);
  if (const auto declared = declared_delimiter(text.window().substr(0, start))) {
    settings.delimiter = settings.delimiter.value_or(*declared);
  } else {
    start = 0;
  }
  const std::int64_t skipped = settings.skip_rows.value_or(0);
  for (std::int64_t line = start > 0 ? 1 : 0; line < skipped; ++line) {
    const std::size_t previous = std::exchange(start, text.next_line(start));
    if (start == previous) break;
  }

  const Sample sample = best_sample(text, start, settings);
  CsvLayout layout{.dialect = settings.dialect(sample.delimiter),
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
  std::vector<std::string> names = first.cells;
  // A sheet does not store the empty cells at the end of its header.
  for (const Row& row : settings.sheet ? below : std::span<const Row>())
    names.resize(std::max(names.size(), row.width));
  layout.columns = name_columns(names);
  layout.always_quoted = settings.quoting != Quoting::escaped && first.quoted && first.width > 1 &&
                         std::ranges::all_of(below, &Row::quoted);
  layout.dialect.spaced = !given.delimiter && first.width > 1 && first.cells[1].starts_with(' ') &&
                          first.spaced && std::ranges::all_of(below, &Row::spaced);
  layout.header = first.cells;
  layout.header_offset = first.start;
  layout.data_offset = first.end;
  if (const std::int64_t rows = settings.skip_after_header.value_or(0); rows > 0) {
    layout.data_offset = pass_rows(text, first.end, layout.dialect, rows);
  }
  layout.doubts = find_doubts(sample, settings);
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
