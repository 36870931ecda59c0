#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "connectors/file/source/settings.hpp"
#include "connectors/file/source/tally.hpp"
#include "connectors/file/source/warnings.hpp"
#include "connectors/file/text/csv_layout.hpp"
#include "connectors/file/text/csv_reader.hpp"
#include "connectors/file/text/csv_sample.hpp"

namespace culvert::file {

/// Finds the layout of a file that has just been opened, and moves to its data.
CsvLayout enter_table(TextReader& text, const Settings& settings);

/// For a pass that only looks: it passes over the same rows as the one that emits them.
BadRowHandler quiet_handler(const Settings& settings);

/// A CSV file's data rows: none empty, and none wider than the header.
class CsvTable {
 public:
  CsvTable(TextReader& text, const CsvLayout& layout, const Settings& settings, BadRowHandler skip,
           std::size_t max_row_bytes = max_record_bytes);

  /// Moves to the next row that starts before `end`. Throws a data Error that names the line.
  bool next(std::uint64_t end = UINT64_MAX);

  /// There may be fewer than columns.
  std::span<const Cell> cells() const { return cells_; }
  std::uint64_t offset() const { return rows_.offset(); }

  /// Tells what was skipped or filled in so far.
  void report(Warnings& warnings) const;

 private:
  bool is_empty_row() const;
  bool repeats_header() const;
  bool fit_to_header();
  void watch_for_second_table();
  std::string second_table_advice(std::uint64_t offset) const;

  TextReader& text_;
  const CsvLayout& layout_;
  const Settings& settings_;
  BadRowHandler skip_;
  CsvReader rows_;
  bool skips_headers_;
  std::span<const Cell> cells_;
  Row first_row_;
  bool after_gap_ = false;
  std::optional<Row> possible_header_;  ///< The row before this one, if it followed a blank line.
  std::optional<std::uint64_t> second_table_;
  Tally short_rows_;
  Tally long_rows_;
  Tally swallowed_rows_;
  Tally headers_;
  Tally closing_total_;
};

}  // namespace culvert::file
