#pragma once

#include <string>

namespace culvert::orchestrator {

std::string bash_completion();
std::string zsh_completion();
std::string fish_completion();

}  // namespace culvert::orchestrator
