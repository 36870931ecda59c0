#pragma once

// A command is described as data, from which the parser, the help, shell completion and the manual
// page are all made.

#include <cstdio>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/json.hpp"

namespace culvert::orchestrator {

struct Option {
  std::string name;   ///< "--stream"; or, for a positional argument, "FILE".
  std::string value;  ///< "GLOB"; empty for a flag or a positional argument.
  std::string help;
  std::vector<std::string> choices;
  bool required = false;
  bool repeatable = false;

  bool is_positional() const { return !name.starts_with('-'); }
  bool is_flag() const { return !is_positional() && value.empty(); }
};

/// What was given, by the options' names.
class Arguments {
 public:
  void add(const std::string& name, std::vector<std::string> values) {
    values_[name] = std::move(values);
  }

  bool has(const std::string& name) const { return values_.contains(name); }
  std::vector<std::string> all(const std::string& name) const {
    return has(name) ? values_.at(name) : std::vector<std::string>();
  }
  /// For a required option.
  const std::string& get(const std::string& name) const { return values_.at(name).back(); }
  std::optional<std::string> find(const std::string& name) const {
    return has(name) ? std::optional(get(name)) : std::nullopt;
  }

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::vector<std::string> examples;
  /// Returns the exit code. An Error that it throws is reported, with the code for its kind.
  int (*run)(const Arguments&) = nullptr;

  /// Its own and the common ones.
  std::vector<Option> all_options() const;
};

const std::vector<Command>& all_commands();
/// Those that every command takes.
const std::vector<Option>& common_options();

/// Writes a command's result: `json` under --json, otherwise `text`.
void print_result(const Arguments& arguments, const Json& json, std::string_view text,
                  std::FILE* out = stdout);
void print(std::string_view text, std::FILE* out = stdout);

}  // namespace culvert::orchestrator
