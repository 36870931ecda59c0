#pragma once

#include <string>

#include "protocol/json.hpp"

namespace culvert {

/// Our structs hold an absent text as an empty one, and JSON holds it as null.
inline Json unless_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace culvert
