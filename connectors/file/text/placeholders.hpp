#pragma once

#include <array>
#include <string_view>

namespace culvert::file {

/// What programs and people write for a missing value. They are never taken for NULL unasked,
/// since "NA" is also Namibia.
inline constexpr std::array<std::string_view, 14> placeholders{
    "NULL", "null", "Null", "\\N", "NA", "N/A", "n/a",
    "#N/A", "None", "none", "nan", "-",  "--",  "?"};

}  // namespace culvert::file
