#include "orchestrator/cli/command.hpp"
#include "orchestrator/cli/completion.hpp"
#include "orchestrator/cli/help.hpp"
#include "orchestrator/run/run_report.hpp"

namespace culvert::orchestrator {
namespace {

int run(const Arguments& arguments) {
  const std::string& what = arguments.get("WHAT");
  const std::string text = what == "bash"   ? bash_completion()
                           : what == "zsh"  ? zsh_completion()
                           : what == "fish" ? fish_completion()
                                            : manual_page();
  print_result(arguments, Json::object({{"text", text}}), text);
  return exit_done;
}

}  // namespace

Command generate_command() {
  return {"generate",
          "Print shell completion or the manual page",
          {{"WHAT", "", "A shell, or the manual", {"bash", "zsh", "fish", "man"}, true}},
          {"source <(culvert generate bash)", "culvert generate man | man -l -"},
          run};
}

}  // namespace culvert::orchestrator
