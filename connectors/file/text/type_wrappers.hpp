// MongoDB's exports wrap the values that JSON lacks: {"$date": "2024-04-15T10:00:00Z"}.

#pragma once

#include <string>
#include <string_view>

namespace culvert::file {

/// Whether an object with just this key is a wrapper that append_unwrapped() removes.
bool is_type_wrapper(std::string_view key);

/// Appends a valid JSON object with each wrapper in it replaced by its plain value.
void append_unwrapped(std::string& out, std::string_view record);

}  // namespace culvert::file
