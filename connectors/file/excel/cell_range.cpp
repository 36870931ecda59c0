#include "connectors/file/excel/cell_range.hpp"

#include <algorithm>

#include "protocol/decimal.hpp"

namespace culvert::file {

std::optional<CellAddress> CellAddress::parse(std::string_view text) {
  CellAddress address;
  for (; !text.empty() && (text[0] | 0x20) >= 'a' && (text[0] | 0x20) <= 'z';
       text.remove_prefix(1)) {
    address.column = address.column * 26 + ((text[0] | 0x20) - 'a' + 1);
    if (address.column > max_sheet_columns) return std::nullopt;
  }
  if (address.column == 0) return std::nullopt;
  if (text.empty()) return address;
  const std::int64_t row = parse_integer(text).value_or(0);
  if (row < 1 || row > max_sheet_rows) return std::nullopt;
  address.row = static_cast<int>(row);
  return address;
}

std::optional<CellRange> CellRange::parse(std::string_view text) {
  const std::size_t colon = text.find(':');
  const auto first = CellAddress::parse(text.substr(0, colon));
  const auto last =
      colon == text.npos ? CellRange().last : CellAddress::parse(text.substr(colon + 1));
  if (!first || !last) return std::nullopt;
  const CellRange range{{std::max(first->row, 1), first->column},
                        {last->row == 0 ? max_sheet_rows : last->row, last->column}};
  if (range.first.row > range.last.row || range.first.column > range.last.column)
    return std::nullopt;
  return range;
}

}  // namespace culvert::file
