#include "orchestrator/dbt/templates.hpp"

namespace culvert::orchestrator::dbt {

const std::map<std::string_view, std::string_view>& templates() {
  static const std::map<std::string_view, std::string_view> files{
#include "dbt_templates.inc"
  };
  return files;
}

std::string render(std::string_view name, const Terms& terms) {
  return fill_template(templates().at(name), terms);
}

}  // namespace culvert::orchestrator::dbt
