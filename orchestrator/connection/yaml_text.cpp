#include "orchestrator/connection/yaml_text.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "orchestrator/connection/yaml.hpp"
#include "orchestrator/events/wording.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator::yaml_text {

std::string scalar(const std::string& text) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_./-").find(static_cast<char>(c)) != std::string_view::npos;
  };
  const bool plain = !text.empty() && text[0] != '-' && std::ranges::all_of(text, is_safe) &&
                     parse_yaml("[" + text + "]", "").children.at(0).value.is_string();
  return plain ? text : Json(text).dump();
}

std::string without_variables(std::string_view text) { return replace_all(text, "${", "$${"); }

std::string value(const std::string& text) { return scalar(without_variables(text)); }

std::string comment(std::string_view text) { return "# " + printable(text); }

std::string with_comment(const std::string& line, std::string_view remark) {
  return fmt::format("{:<32}  {}\n", line, comment(remark));
}

}  // namespace culvert::orchestrator::yaml_text
