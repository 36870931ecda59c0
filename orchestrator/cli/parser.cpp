#include "orchestrator/cli/parser.hpp"

#include <algorithm>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "orchestrator/cli/help.hpp"
#include "protocol/error.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

void declare(CLI::App& app, const Option& option) {
  if (option.is_flag()) {
    app.add_flag(option.name);
    return;
  }
  CLI::Option* const declared = app.add_option(option.name)->required(option.required);
  if (option.repeatable) declared->take_all();
  if (option.repeatable && option.is_positional()) declared->expected(1, -1)->allow_extra_args();
}

std::vector<std::string> values_of(const CLI::App& app, const Option& option) {
  const std::vector<std::string>& values = app.get_option(option.name)->results();
  for (const std::string& value : values) {
    // An unset shell variable must not pass for the default.
    if (value.empty()) throw Error(ErrorKind::configuration, "{} is empty", option.name);
    if (option.choices.empty() || std::ranges::count(option.choices, value) > 0) continue;
    throw Error(ErrorKind::configuration, "{} must be {}, not '{}'", option.name,
                one_of(option.choices), value);
  }
  return values;
}

void refuse_extra(const std::string& word, const std::vector<Option>& options) {
  if (!word.starts_with("--")) {
    throw Error(ErrorKind::configuration,
                "'{}' is one argument too many. A glob needs quotes, to keep it from the shell",
                word);
  }
  std::vector<std::string> names;
  for (const Option& option : options) {
    if (!option.is_positional()) names.push_back(option.name);
  }
  const std::string name = word.substr(0, word.find('='));
  throw Error(ErrorKind::configuration, "unknown option {}.{}", name, did_you_mean(name, names));
}

CommandLine parse_arguments(const Command& command, std::vector<std::string> words) {
  const std::vector<Option> options = command.all_options();
  CLI::App app;
  app.allow_extras();
  for (const Option& option : options) declare(app, option);
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    print(command_help(command));
    return {};
  } catch (const CLI::ParseError& error) {
    throw Error(ErrorKind::configuration, "{}. See `culvert {} --help`", error.what(),
                command.name);
  }
  for (const std::string& word : app.remaining()) {
    if (word != "--") refuse_extra(word, options);
  }
  CommandLine line{&command};
  for (const Option& option : options) {
    if (app.count(option.name) > 0) line.arguments.add(option.name, values_of(app, option));
  }
  return line;
}

/// The command's name is the first word that is neither a common option nor the value of one.
std::vector<std::string>::iterator find_command_name(std::vector<std::string>& words) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto option =
        std::ranges::find(common_options(), word->substr(0, word->find('=')), &Option::name);
    if (option == common_options().end()) return word;
    if (!option->is_flag() && *word == option->name && word + 1 != words.end()) ++word;
  }
  return words.end();
}

}  // namespace

CommandLine parse_command_line(int argc, char** argv) {
  std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  const auto position = find_command_name(words);
  if (position == words.end()) {
    throw Error(ErrorKind::configuration, "name a command.\n\n{}", trim(program_help()));
  }
  const std::string name = std::move(*position);
  words.erase(position);
  if (name == "--help" || name == "-h" || name == "help" || name == "--version") {
    print(name == "--version" ? "culvert " CULVERT_VERSION "\n" : program_help());
    return {};
  }
  std::vector<std::string> names;
  for (const Command& command : all_commands()) {
    if (command.name == name) return parse_arguments(command, std::move(words));
    names.push_back(command.name);
  }
  throw Error(ErrorKind::configuration, "unknown command '{}'.{}", name, did_you_mean(name, names));
}

}  // namespace culvert::orchestrator
