#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "connectors/file/source/column_evidence.hpp"
#include "connectors/file/source/csv_table.hpp"
#include "connectors/file/source/selection.hpp"

namespace culvert::file {

using ColumnFormats = std::map<std::string, ColumnFormat>;

/// Writes the rows of one CSV file as the members of JSON objects. A value that does not fit its
/// column goes out as the text it is, for the destination to record.
class CsvEncoder {
 public:
  CsvEncoder(const CsvLayout& layout, const ColumnFormats& formats, const Selection& selection,
             const Settings& settings);

  /// Each member follows a comma. Valid until the next call.
  std::string_view encode(std::span<const Cell> cells, std::uint64_t offset);

  void report(const TextReader& text, Warnings& warnings) const;

 private:
  struct Column {
    std::size_t index = 0;
    std::string name;
    std::string key;  ///< ,"name":
    ColumnFormat format;
    bool declared = false;  ///< In `types`, which allows spellings that inference does not.
    bool optional = false;  ///< Unknown and unnamed, so left out where it is empty.
    Tally misfits;
  };

  char* put_plain(char* out, ValueType type, bool alternative, std::string_view text) const;
  void look_at_text(std::string_view text, std::uint64_t offset);
  bool respell(const Column& column, std::string_view text);
  bool respell_date(const ColumnFormat& format, std::string_view text);

  const Settings& settings_;
  bool always_quoted_;
  bool may_be_escaped_;  ///< Until a backslash is seen that escapes nothing.
  Tally escapes_;
  Tally wrapped_;
  std::vector<Column> columns_;
  std::size_t fixed_bytes_ = 0;
  std::vector<char> row_;
  std::string value_;
};

}  // namespace culvert::file
