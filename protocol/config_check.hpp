#pragma once

#include <functional>
#include <string>
#include <vector>

#include "protocol/json.hpp"

namespace culvert {

/// Checks a config against a SPEC payload for required keys, types and enums, and throws a
/// configuration Error that names the setting but never its value. Returns the config with scalars
/// converted to the declared type where nothing is lost, because YAML and environment variables
/// blur "5432" and 5432.
Json checked_config(Json config, const Json& spec);
/// The same, and it fills in every default and constant, as Airbyte's form does. A null is no
/// value.
Json completed_config(Json config, const Json& spec);

/// The values in `config` that the spec marks as secret, at any depth.
std::vector<std::string> secrets_in(Json config, const Json& spec);
void visit_secrets(Json& config, const Json& spec, std::function<void(Json&)> visit);

/// Null unless there is just one value that the setting can have.
const Json& constant_of(const Json& schema);

}  // namespace culvert
