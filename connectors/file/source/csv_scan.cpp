#include "connectors/file/source/csv_scan.hpp"

#include <algorithm>
#include <future>
#include <thread>

namespace culvert::file {
namespace {

/// Below this size a part is not worth a thread.
constexpr std::uint64_t min_part_bytes = std::uint64_t{1} << 20;
constexpr std::uint64_t max_parts = 8;
/// A part that starts inside a quoted field can take the rest of the file for one row.
constexpr std::size_t max_guessed_row_bytes = std::size_t{1} << 20;

/// The rows of a file that start between two offsets.
struct Part {
  std::vector<ColumnEvidence> columns;
  std::int64_t rows = 0;
  std::uint64_t start = 0;
  std::uint64_t end = 0;  ///< Where the next row starts.

  void scan(TextReader& text, CsvTable& table, std::uint64_t limit) {
    while (table.next(limit)) {
      ++rows;
      ColumnEvidence* column = columns.data();
      for (const Cell& cell : table.cells()) {
        if (!column->settled()) column->observe(cell, table.offset());
        ++column;
      }
    }
    end = text.offset();
  }

  void append(const Part& next) {
    for (std::size_t i = 0; i < columns.size(); ++i) columns[i].merge(next.columns[i]);
    rows += next.rows;
    end = next.end;
  }
};

/// Scans from the first line break at or after `from`, in the hope that it ends a row. Empty if
/// that leads to a fault, which may be no fault of the file.
std::optional<Part> scan_guessing(TextReader text, const CsvLayout& layout,
                                  const Settings& settings, Part part, std::uint64_t from,
                                  std::uint64_t limit) {
  try {
    text.seek(from - 1);
    if (!CsvReader(text, {layout.dialect.delimiter, Quoting::none}, max_guessed_row_bytes).next()) {
      return std::nullopt;
    }
    part.start = text.offset();
    CsvTable table(text, layout, settings, quiet_handler(settings), max_guessed_row_bytes);
    part.scan(text, table, limit);
    return part;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

// A large file is scanned in parts at once. A part counts only if it began exactly where the one
// before it ended; otherwise it is scanned again from there.
std::int64_t scan_columns(TextReader& text, std::uint64_t size, const CsvLayout& layout,
                          const Settings& settings, std::vector<ColumnEvidence>& columns) {
  Part whole{std::move(columns)};
  const std::uint64_t cores = std::max(std::thread::hardware_concurrency(), 2U);
  std::uint64_t count = std::min({size / min_part_bytes, cores, max_parts});
  if (count < 2 || !text.seek(layout.data_offset)) count = 1;
  const auto boundary = [&](std::uint64_t part) {
    return part == count ? UINT64_MAX : size / count * part;
  };
  std::vector<std::future<std::optional<Part>>> guesses;
  for (std::uint64_t part = 1; part < count; ++part) {
    guesses.push_back(std::async(std::launch::async, scan_guessing, text.reopened(),
                                 std::cref(layout), std::cref(settings), whole, boundary(part),
                                 boundary(part + 1)));
  }
  CsvTable table(text, layout, settings, quiet_handler(settings));
  whole.scan(text, table, boundary(1));
  for (std::uint64_t part = 1; part < count; ++part) {
    const std::optional<Part> guess = guesses[part - 1].get();
    if (guess && guess->start == whole.end) {
      whole.append(*guess);
    } else {
      text.seek(whole.end);
      whole.scan(text, table, boundary(part + 1));
    }
  }
  columns = std::move(whole.columns);
  return whole.rows;
}

}  // namespace culvert::file
