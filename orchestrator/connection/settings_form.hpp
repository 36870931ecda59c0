#pragma once

#include <string>
#include <vector>

#include "orchestrator/connection/connection.hpp"

namespace culvert::orchestrator {

/// The `config:` of an end, for the user to fill in.
struct SettingsForm {
  std::string text;                    ///< Empty if the spec has no settings.
  std::vector<std::string> variables;  ///< Those of the secrets that are not commented out.
  int blanks = 0;
};

/// A required setting is a blank, a secret is a variable, and the rest is commented out, as are all
/// ways but one to make a choice. Defaults are written out where Culvert would not apply them.
SettingsForm settings_form(const Json& spec, const Endpoint& end);

}  // namespace culvert::orchestrator
