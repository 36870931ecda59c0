#include "orchestrator/process/launch.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <utility>

// Version 2 leaks descriptors before Boost 1.85, and has no process groups.
#define BOOST_PROCESS_VERSION 1
#define BOOST_PROCESS_USE_STD_FS
#if __has_include(<boost/process/v1/child.hpp>)
#include <boost/process/v1/args.hpp>
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/error.hpp>
#include <boost/process/v1/exe.hpp>
#include <boost/process/v1/extend.hpp>
#else
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/error.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
#endif

#include "protocol/error.hpp"

namespace culvert::orchestrator {
namespace {

/// Runs between fork and exec. Sets errno if it fails.
bool prepare_child(const Launch& launch, const StandardStreams& streams, pid_t group) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGPIPE, SIGXFSZ}) {
    std::signal(number, SIG_DFL);
  }
  // A second line of defence, for when the guard is killed together with Culvert. But a container
  // engine's client must outlive the stop command, or the container would see its input end.
  if (launch.stop_command.empty()) ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
  for (const auto& [name, value] : launch.environment) ::setenv(name.c_str(), value.c_str(), 1);
  return ::setpgid(0, group) == 0 && ::dup2(streams.input, STDIN_FILENO) >= 0 &&
         ::dup2(streams.output, STDOUT_FILENO) >= 0 && ::dup2(streams.errors, STDERR_FILENO) >= 0 &&
         ::chdir(launch.directory.c_str()) == 0;
}

const char* remedy_for(const std::error_code& error) {
  if (error == std::errc::permission_denied) return ". Make it executable with chmod +x";
  const bool needs_interpreter =
      error == std::errc::executable_format_error || error == std::errc::no_such_file_or_directory;
  return needs_interpreter ? ". A script needs a #! line that names an installed interpreter" : "";
}

}  // namespace

pid_t spawn(const Launch& launch, const StandardStreams& streams, pid_t group) {
  namespace process = boost::process;
  const auto prepare = [&](auto& executor) {
    if (!prepare_child(launch, streams, group)) {
      executor.set_error(std::error_code(errno, std::system_category()), "cannot prepare");
      ::_exit(127);
    }
    executor.env = environ;
  };
  const std::vector<std::string> arguments(launch.argv.begin() + 1, launch.argv.end());
  std::error_code error;
  process::child child(process::exe = launch.argv.at(0), process::args = arguments, error,
                       process::extend::on_exec_setup = prepare);
  if (error) {
    throw Error(ErrorKind::configuration, "cannot run {}: {}{}", launch.argv[0], error.message(),
                remedy_for(error));
  }
  child.detach();
  return child.id();
}

}  // namespace culvert::orchestrator
