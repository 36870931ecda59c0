#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <span>

#include "orchestrator/cli/log_printer.hpp"
#include "orchestrator/cli/parser.hpp"
#include "orchestrator/process/event_loop.hpp"
#include "orchestrator/run/run_report.hpp"

namespace culvert::orchestrator {
namespace {

/// If a standard stream is closed, a pipe could take its number.
void open_standard_streams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

int run(int argc, char** argv) {
  const CommandLine line = parse_command_line(argc, argv);
  if (line.command == nullptr) return exit_done;
  const Arguments& arguments = line.arguments;
  configure_log({.level = arguments.has("--verbose") ? LogLevel::debug
                          : arguments.has("--quiet") ? LogLevel::warning
                                                     : LogLevel::info,
                 .json = arguments.find("--log-format") == "json"});
  start_event_loop();
  return line.command->run(arguments);
}

int report_failure(const std::exception& exception, std::span<char*> words) {
  const RunReport report = failed_report(exception);
  log(LogLevel::error, exception.what());
  // The command line itself may be what could not be read.
  if (std::ranges::count(words, std::string_view("--json")) > 0) {
    std::puts(report.to_json().dump().c_str());
  }
  return report.exit_code();
}

}  // namespace
}  // namespace culvert::orchestrator

int main(int argc, char** argv) {
  using namespace culvert::orchestrator;
  open_standard_streams();
  configure_log({});
  try {
    return run(argc, argv);
  } catch (const std::exception& exception) {
    return report_failure(exception, {argv, argv + argc});
  }
}
