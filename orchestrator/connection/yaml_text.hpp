#pragma once

// Pieces of a connection file, for writing one.

#include <string>
#include <string_view>

namespace culvert::orchestrator::yaml_text {

/// Plain if it reads back as the same text, otherwise in quotes.
std::string scalar(const std::string& text);
std::string without_variables(std::string_view text);
/// A scalar in which nothing is taken for a variable.
std::string value(const std::string& text);
std::string comment(std::string_view text);
/// A whole line.
std::string with_comment(const std::string& line, std::string_view remark);

}  // namespace culvert::orchestrator::yaml_text
