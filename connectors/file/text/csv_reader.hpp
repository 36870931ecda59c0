#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "connectors/file/text/csv_splitter.hpp"
#include "connectors/file/text/text_reader.hpp"

namespace culvert::file {

/// The rows of a CSV file, from where its reader stands.
class CsvReader {
 public:
  CsvReader(TextReader& text, CsvDialect dialect, std::size_t max_row_bytes = max_record_bytes,
            BadRowHandler skip = {})
      : text_(text), splitter_(dialect), max_row_bytes_(max_row_bytes), skip_(std::move(skip)) {}

  /// Moves to the next row, if there is one. Throws a data Error that names the line.
  bool next();

  /// These describe the current row, until the next call.
  std::span<const Cell> cells() const { return splitter_.cells(); }
  std::string_view as_written() const { return row_; }
  std::uint64_t offset() const { return text_.offset() - row_.size(); }

 private:
  void reject(CsvSplitter::Outcome outcome);

  TextReader& text_;
  CsvSplitter splitter_;
  std::size_t max_row_bytes_;
  BadRowHandler skip_;
  std::string_view row_;
};

}  // namespace culvert::file
