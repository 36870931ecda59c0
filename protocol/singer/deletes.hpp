#pragma once

#include <string>
#include <string_view>

namespace culvert::singer {

/// Singer's counterpart of cdc_deleted_at.
inline constexpr std::string_view sdc_deleted_at = "_sdc_deleted_at";

/// Appends the JSON object `data`. If it has the field `from` and lacks `to`, it gains `to` with
/// the same value.
void append_with_copied_field(std::string& out, std::string_view data, std::string_view from,
                              std::string_view to);

}  // namespace culvert::singer
