#pragma once

#include "orchestrator/cli/command.hpp"
#include "orchestrator/operations/dry_run.hpp"

namespace culvert::orchestrator {

/// Prints the result of a dry run.
void print_preview(const Preview& planned, Pipeline& pipeline, const Arguments& arguments);

}  // namespace culvert::orchestrator
