#pragma once

#include "orchestrator/cli/command.hpp"

namespace culvert::orchestrator {

struct CommandLine {
  const Command* command = nullptr;  ///< Null after --help or --version, which have been answered.
  Arguments arguments;
};

/// Throws a configuration Error for wrong usage.
CommandLine parse_command_line(int argc, char** argv);

}  // namespace culvert::orchestrator
