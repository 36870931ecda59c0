#include "orchestrator/cli/completion.hpp"

#include <fmt/core.h>

#include "orchestrator/cli/command.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

/// All three shells read this the same way.
std::string single_quoted(std::string_view text) {
  return "'" + replace_all(text, "'", R"('\'')") + "'";
}

bool takes_path(const Option& option) {
  return option.is_positional() || option.value.ends_with("FILE") || option.value == "DIR";
}

std::string bash_case(const Command& command) {
  std::vector<std::string> names{"--help"};
  std::string cases;
  for (const Option& option : command.all_options()) {
    if (!option.is_positional()) names.push_back(option.name);
    if (option.choices.empty()) continue;
    cases += fmt::format("        {}) words={} ;;\n",
                         option.is_positional() ? command.name : option.name,
                         single_quoted(join(option.choices, " ")));
  }
  return fmt::format(
      "    {})\n      case $previous in\n{}      esac\n      [[ $current == -* ]] && words={}\n"
      "      ;;\n",
      command.name, cases, single_quoted(join(names, " ")));
}

std::string zsh_argument(const Option& option) {
  const std::string action = !option.choices.empty() ? "(" + join(option.choices, " ") + ")"
                             : takes_path(option)    ? "_files"
                                                     : " ";
  if (option.is_positional()) return single_quoted(fmt::format(":{}:{}", option.name, action));
  return single_quoted(fmt::format("{}{}[{}]{}", option.repeatable ? "*" : "", option.name,
                                   replace_all(option.help, "]", "\\]"),
                                   option.is_flag() ? "" : ":" + option.value + ":" + action));
}

std::string fish_argument(const Option& option) {
  std::string choices =
      option.choices.empty() ? "" : " -a " + single_quoted(join(option.choices, " "));
  if (option.is_positional()) return choices;
  const char* const kind = option.is_flag() ? "" : takes_path(option) ? " -r" : " -x";
  return fmt::format(" -l {}{}{} -d {}", option.name.substr(2), kind, choices,
                     single_quoted(option.help));
}

}  // namespace

std::string bash_completion() {
  std::string names;
  std::string cases;
  for (const Command& command : all_commands()) {
    names += command.name + " ";
    cases += bash_case(command);
  }
  return fmt::format(R"(_culvert() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} words=
  case ${{COMP_WORDS[1]}} in
{}  esac
  ((COMP_CWORD == 1)) && words='{}--help --version'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _culvert culvert
)",
                     cases, names);
}

std::string zsh_completion() {
  std::string names;
  std::string cases;
  for (const Command& command : all_commands()) {
    names += "\n    " + single_quoted(command.name + ":" + command.summary);
    cases += "  " + command.name + ") _arguments";
    for (const Option& option : command.all_options()) cases += " \\\n    " + zsh_argument(option);
    cases += " ;;\n";
  }
  return fmt::format(R"(#compdef culvert
if ((CURRENT == 2)); then
  local -a subcommands=({})
  _describe command subcommands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     names, cases);
}

std::string fish_completion() {
  std::string text;
  for (const Command& command : all_commands()) {
    text += fmt::format("complete -c culvert -n __fish_use_subcommand -f -a {} -d {}\n",
                        command.name, single_quoted(command.summary));
    for (const Option& option : command.all_options()) {
      const std::string argument = fish_argument(option);
      if (argument.empty()) continue;
      text += fmt::format("complete -c culvert -n '__fish_seen_subcommand_from {}'{}\n",
                          command.name, argument);
    }
  }
  return text;
}

}  // namespace culvert::orchestrator
