#include "orchestrator/cli/command.hpp"

// Each line stands for a function NAME_command() in a file of this folder. Help lists them in
// order.
// clang-format off
#define CULVERT_COMMANDS(COMMAND) \
  COMMAND(sync) \
  COMMAND(copy) \
  COMMAND(init) \
  COMMAND(connectors) \
  COMMAND(install) \
  COMMAND(check) \
  COMMAND(discover) \
  COMMAND(spec) \
  COMMAND(reset) \
  COMMAND(state) \
  COMMAND(history) \
  COMMAND(status) \
  COMMAND(compare) \
  COMMAND(erase) \
  COMMAND(remove) \
  COMMAND(dbt) \
  COMMAND(new) \
  COMMAND(verify) \
  COMMAND(generate)
// clang-format on

namespace culvert::orchestrator {

#define CULVERT_DECLARE(name) Command name##_command();
CULVERT_COMMANDS(CULVERT_DECLARE)

const std::vector<Command>& all_commands() {
#define CULVERT_DESCRIBE(name) name##_command(),
  static const std::vector<Command> commands{CULVERT_COMMANDS(CULVERT_DESCRIBE)};
  return commands;
}

}  // namespace culvert::orchestrator
