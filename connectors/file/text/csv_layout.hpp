#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/file/text/csv_splitter.hpp"
#include "connectors/file/text/text_reader.hpp"
#include "protocol/json.hpp"

namespace culvert::file {

/// What the user has said of a CSV file's layout. The rest is worked out from its first rows.
struct LayoutSettings {
  std::optional<char> delimiter;
  std::optional<char> usual_delimiter;  ///< Wins where several would fit.
  Quoting quoting = Quoting::doubled;
  std::optional<bool> header;
  std::vector<std::string> names;  ///< For a file without a header.
  std::optional<std::int64_t> skip_rows;
  std::optional<std::int64_t> skip_after_header;
  std::vector<std::string> null_values;
  bool sheet = false;
  bool unwrap = false;

  CsvDialect dialect(char chosen) const { return {chosen, quoting, false, sheet, unwrap}; }
};

/// What was read in a way that may be wrong, and the setting that settles it.
struct LayoutDoubt {
  std::uint64_t offset;
  std::string text;
};

struct CsvLayout {
  struct Column {
    std::string name;    ///< Unique within the file.
    bool named = false;  ///< If not, it counts only where it has values.
  };

  CsvDialect dialect;
  std::vector<Column> columns;      ///< None in an empty file.
  std::vector<std::string> header;  ///< As written.
  std::uint64_t header_offset = 0;
  std::uint64_t data_offset = 0;
  std::uint64_t footer_offset = UINT64_MAX;
  /// Its writer quotes every field, so "" is its only way to say NULL.
  bool always_quoted = false;
  std::vector<LayoutDoubt> doubts;
};

/// Looks at the start of `text`, and consumes none of it. Throws a configuration Error, which
/// names the setting, if the layout is in doubt.
CsvLayout detect_layout(TextReader& text, const LayoutSettings& settings);

/// Trims the names, and gives one to each column whose own is empty or taken.
std::vector<CsvLayout::Column> name_columns(const std::vector<std::string>& header);

/// The `delimiter` setting, if it is there. Throws a configuration Error.
std::optional<char> parse_delimiter(const Json& setting);

}  // namespace culvert::file
