#pragma once

#include <cstddef>

namespace culvert {

/// The longest message. A record is held whole, and PostgreSQL's jsonb ends at this size too.
inline constexpr std::size_t max_line_bytes = std::size_t{256} << 20;

/// The deepest JSON value. Parsing recurses, so this bounds the stack.
inline constexpr int max_json_depth = 512;

}  // namespace culvert
