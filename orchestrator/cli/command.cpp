#include "orchestrator/cli/command.hpp"

#include <cerrno>
#include <cstdio>

#include "protocol/error.hpp"

namespace culvert::orchestrator {

const std::vector<Option>& common_options() {
  static const std::vector<Option> options{
      {"--json", "", "Print the result as one JSON object"},
      {"--quiet", "", "Log only warnings and errors"},
      {"--verbose", "", "Also log debug messages and stack traces"},
      {"--log-format", "FORMAT", "How to write the log on stderr", {"text", "json"}}};
  return options;
}

std::vector<Option> Command::all_options() const {
  std::vector<Option> all = options;
  all.insert(all.end(), common_options().begin(), common_options().end());
  return all;
}

void print(std::string_view text, std::FILE* out) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), out) == text.size() && std::fflush(out) == 0;
  // A reader such as `head` may have seen enough.
  if (!written && errno != EPIPE) throw errno_error("cannot write to standard output");
}

void print_result(const Arguments& arguments, const Json& json, std::string_view text,
                  std::FILE* out) {
  print(arguments.has("--json") ? json.dump() + "\n" : std::string(text), out);
}

}  // namespace culvert::orchestrator
