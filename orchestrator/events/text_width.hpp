#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace culvert::orchestrator {

/// Removes the first character of `text`, and returns it.
std::string_view take_character(std::string_view& text);
/// The columns that `text` takes on a terminal.
std::size_t display_width(std::string_view text);
/// Breaks at spaces; a word longer than `width` gets a line to itself.
std::vector<std::string> wrap(std::string_view text, std::size_t width);

}  // namespace culvert::orchestrator
