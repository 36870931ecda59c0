#pragma once

#include <string_view>

#include "protocol/json.hpp"

namespace culvert {

/// A SPEC payload for a config that `schema` describes: JSON Schema text with "title", "required"
/// and "properties". Settings that it does not list are refused.
Json make_spec(std::string_view schema);

}  // namespace culvert
