#pragma once

#include <string_view>

#include "orchestrator/cli/command.hpp"

namespace culvert::orchestrator {

Option yes_option();

/// Asks before `command` does `deed`, such as "drops 3 tables". Throws unless the user agrees,
/// which without a terminal they cannot. `undone` is for the error, as in "nothing was reset".
void require_consent(std::string_view command, std::string_view deed, std::string_view undone);

}  // namespace culvert::orchestrator
