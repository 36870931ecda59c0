// A sheet is read as text, so that headers, titles and types follow the same rules as in CSV.
//
// Row N of the sheet is line N. Tabs separate the cells, and backslashes escape as in
// `quoting: escaped`. An apostrophe starts a cell that holds text, as when it is typed into Excel.

#pragma once

#include <memory>
#include <optional>

#include "connectors/file/excel/cell_range.hpp"
#include "connectors/file/excel/workbook.hpp"

namespace culvert::file {

/// Numbers are spelt with the mark `decimal`.
Content sheet_text(std::shared_ptr<Workbook> workbook, const Workbook::Sheet& sheet,
                   const std::optional<CellRange>& range, char decimal);

/// Whether any cell has a value or a formula.
bool has_cells(const Workbook::Sheet& sheet);

}  // namespace culvert::file
