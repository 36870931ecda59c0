#pragma once

#include <optional>
#include <string_view>

namespace culvert::file {

/// Excel's own limits.
inline constexpr int max_sheet_rows = 1 << 20;
inline constexpr int max_sheet_columns = 1 << 14;

/// Rows and columns count from 1.
struct CellAddress {
  int row = 0;  ///< 0 in the address of a whole column.
  int column = 0;

  /// Takes "B3" and "B". Empty for anything else, and beyond Excel's limits.
  static std::optional<CellAddress> parse(std::string_view text);
};

struct CellRange {
  CellAddress first{1, 1};
  CellAddress last{max_sheet_rows, max_sheet_columns};

  /// Takes "B3:F20", and with open ends "B3:F", "B:F" and "B3".
  static std::optional<CellRange> parse(std::string_view text);
};

}  // namespace culvert::file
