#pragma once

// dbt renders SQL and YAML as Jinja, so quoting must also keep "{" from starting a tag.

#include <set>
#include <string>
#include <string_view>

namespace culvert::orchestrator::dbt {

std::string sql_name(std::string_view name);
std::string sql_text(std::string_view text);
std::string yaml_text(std::string_view text);

/// Gives out names that need no quoting as files or in Jinja, and that stay distinct under the
/// suffixes of a table's models.
class ModelNames {
 public:
  std::string take(std::string_view wanted);

 private:
  std::set<std::string> taken_;
};

}  // namespace culvert::orchestrator::dbt
