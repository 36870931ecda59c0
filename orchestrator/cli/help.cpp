#include "orchestrator/cli/help.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "orchestrator/cli/terminal.hpp"
#include "orchestrator/connection/bundled.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

using Entries = std::vector<std::pair<std::string, std::string>>;

constexpr const char* purpose = "move data from a source to a destination";
constexpr std::size_t page_width = 80;

Entries short_forms() {
  Entries entries;
  for (const BundledConnector& database : bundled_databases()) {
    entries.emplace_back(database.short_forms(),
                         database.description + (database.is_source ? "" : ", as a destination"));
  }
  entries.insert(entries.end(), {{"PATH", "a file, folder or glob; - is standard input"},
                                 {"command:PATH", "a connector program"},
                                 {"pypi:REQUIREMENT", "a connector from PyPI"},
                                 {"manifest:PATH", "an Airbyte low-code connector"},
                                 {"image:NAME", "a connector in a container"}});
  return entries;
}

const Entries& exit_codes() {
  static const Entries entries{
      {"0", "Done."},
      {"1", "Failed; no rows or state were committed."},
      {"2", "Wrong usage or configuration; nothing was read."},
      {"3", "Part was committed, or the outcome could not be learned; running again is safe."},
      {"4", "Another run holds these streams."},
      {"128+N", "Stopped by signal N."}};
  return entries;
}

Entries entries_of(const std::vector<Option>& options) {
  Entries entries;
  for (const Option& option : options) {
    entries.emplace_back(option.value.empty() ? option.name : option.name + " " + option.value,
                         option.help +
                             (option.choices.empty() ? "" : ": " + join(option.choices, ", ")) +
                             (option.repeatable ? " (repeatable)" : ""));
  }
  return entries;
}

std::string usage(const Command& command) {
  std::string text = "culvert " + command.name;
  for (const Option& option : command.options) {
    if (option.is_positional()) {
      text += option.required ? " " + option.name : " [" + option.name + "]";
    } else if (option.required) {
      text += " " + option.name + " " + option.value;
    }
  }
  return text + " [OPTIONS]";
}

std::string section(std::string_view title, const Entries& entries) {
  std::size_t indent = 0;
  for (const auto& entry : entries) indent = std::max(indent, entry.first.size() + 4);
  std::string text = fmt::format("\n{}:\n", title);
  for (const auto& [term, meaning] : entries) {
    text += fmt::format("{:{}}{}\n", "  " + term, indent,
                        join(wrap(meaning, page_width - indent), '\n' + std::string(indent, ' ')));
  }
  return entries.empty() ? "" : text;
}

std::string roff(std::string_view text) {
  return "\\&" + replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
}

std::string roff_list(const Entries& entries) {
  std::string text;
  for (const auto& [term, meaning] : entries) {
    text += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(term), roff(meaning));
  }
  return text;
}

}  // namespace

std::string program_help() {
  Entries commands;
  for (const Command& command : all_commands())
    commands.emplace_back(command.name, command.summary);
  return fmt::format(
      "culvert: {}\n\nUsage: culvert COMMAND [OPTIONS]\n{}{}\nExamples:\n"
      "  culvert copy customers.csv shop.db\n"
      "  culvert init postgresql://localhost/shop warehouse.db > culvert.yaml\n"
      "  culvert sync\n\n"
      "`culvert COMMAND --help` explains a command; `culvert --version` prints the version.\n",
      purpose, section("Commands", commands), section("Sources and destinations", short_forms()));
}

std::string command_help(const Command& command) {
  return fmt::format("{}.\n\nUsage: {}\n{}{}\nExamples:\n  {}\n", command.summary, usage(command),
                     section("Arguments and options", entries_of(command.options)),
                     section("Common options", entries_of(common_options())),
                     join(command.examples, "\n  "));
}

std::string manual_page() {
  std::string text = fmt::format(
      ".TH CULVERT 1 \"\" \"culvert {}\" \"User Commands\"\n.SH NAME\nculvert \\- {}\n"
      ".SH SYNOPSIS\n\\fBculvert\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n.SH DESCRIPTION\n"
      "Culvert starts two connectors that speak the Airbyte protocol, and joins them with pipes.\n"
      "Progress and logs go to stderr, and the result to stdout.\n"
      "A source or a destination is written as one of these:\n{}.SH COMMANDS\n",
      CULVERT_VERSION, purpose, roff_list(short_forms()));
  for (const Command& command : all_commands()) {
    text += fmt::format(".SS {}\n{}.\n{}.PP\n.EX\n", roff(usage(command)), roff(command.summary),
                        roff_list(entries_of(command.options)));
    for (const std::string& example : command.examples) text += roff(example) + '\n';
    text += ".EE\n";
  }
  const Entries environment{
      {"CULVERT_HOME", "Holds history and installed connectors. Default: .culvert beside FILE."},
      {"NO_COLOR", "Turns colour off."},
      {"TMPDIR", "Holds connectors' private files while they run."}};
  return text + fmt::format(".SH COMMON OPTIONS\n{}.SH ENVIRONMENT\n{}.SH EXIT STATUS\n{}",
                            roff_list(entries_of(common_options())), roff_list(environment),
                            roff_list(exit_codes()));
}

}  // namespace culvert::orchestrator
