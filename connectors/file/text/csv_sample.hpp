// The first rows of a CSV file, from which its layout is worked out.

#pragma once

#include <algorithm>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "connectors/file/text/csv_splitter.hpp"
#include "connectors/file/text/text_reader.hpp"

namespace culvert::file {

struct Row {
  std::vector<std::string> cells;
  std::size_t width = 0;  ///< Without the empty cells at the end.
  std::size_t start = 0;
  std::size_t end = 0;
  bool after_gap = false;
  bool quoted = false;  ///< Every cell is.
  bool spaced = false;  ///< Every bare cell but the first starts with a space.

  static Row of(std::span<const Cell> cells);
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

/// `start` is within the reader's window, which is extended as needed and not consumed.
Sample take_sample(TextReader& text, std::size_t start, CsvDialect dialect, bool find_titles);

/// Whether a cell is a number, a date or a boolean.
bool is_value(std::string_view cell);

/// Whether no cell is a value. Years name the columns of many tables.
bool holds_only_names(const Row& row);

using Words = std::set<std::string_view>;

/// The texts that stand for no value: the empty one, the usual placeholders and `null_values`.
Words missing_words(const std::vector<std::string>& null_values);

/// Whether some cell of `row`, other than those in `ignored`, is of another kind than the values
/// below it.
bool stands_out(const Row& row, std::span<const Row> below, const Words& ignored = {});

}  // namespace culvert::file
