#include "orchestrator/dbt/templates.hpp"

#include "protocol/text.hpp"

namespace culvert::orchestrator::dbt {

const std::map<std::string_view, std::string_view>& templates() {
  static const std::map<std::string_view, std::string_view> files{
#include "dbt_templates.inc"
  };
  return files;
}

std::string render(std::string_view name, const Terms& terms) {
  std::string text;
  bool is_term = false;
  for (const std::string& piece : split(templates().at(name), '@')) {
    text += is_term ? terms.at(piece) : piece;
    is_term = !is_term;
  }
  return text;
}

}  // namespace culvert::orchestrator::dbt
