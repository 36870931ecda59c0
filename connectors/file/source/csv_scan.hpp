#pragma once

#include <vector>

#include "connectors/file/source/column_evidence.hpp"
#include "connectors/file/source/csv_table.hpp"

namespace culvert::file {

/// Shows each row of a file to the evidence of its columns, and returns the number of rows. `text`
/// stands at the first; `size` is that of the file.
std::int64_t scan_columns(TextReader& text, std::uint64_t size, const CsvLayout& layout,
                          const Settings& settings, std::vector<ColumnEvidence>& columns);

}  // namespace culvert::file
