#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace culvert {

inline void require(bool condition) {
  if (!condition) std::abort();
}

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace culvert
