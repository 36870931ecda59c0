#pragma once

#include <string>

#include "orchestrator/cli/command.hpp"

namespace culvert::orchestrator {

std::string program_help();
std::string command_help(const Command& command);
/// culvert(1), in roff.
std::string manual_page();

}  // namespace culvert::orchestrator
