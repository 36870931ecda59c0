#pragma once

#include <map>
#include <string>
#include <string_view>

#include "orchestrator/scaffold/template.hpp"

namespace culvert::orchestrator::dbt {

/// The files of templates/, by their paths in it.
const std::map<std::string_view, std::string_view>& templates();

std::string render(std::string_view name, const Terms& terms = {});

}  // namespace culvert::orchestrator::dbt
