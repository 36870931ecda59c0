#pragma once

#include <map>
#include <string>
#include <string_view>

namespace culvert::orchestrator::dbt {

using Terms = std::map<std::string_view, std::string>;

/// The files of templates/, by their paths in it.
const std::map<std::string_view, std::string_view>& templates();

/// A template with each @term@ replaced. The replacements are not searched for terms.
std::string render(std::string_view name, const Terms& terms = {});

}  // namespace culvert::orchestrator::dbt
