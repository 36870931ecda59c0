#include "orchestrator/process/guard.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>

#include "protocol/error.hpp"

namespace culvert::orchestrator {
namespace {

constexpr char release_order = 'r';
constexpr char cancel_order = 'c';
constexpr char kill_order = 'k';
constexpr unsigned stop_command_seconds = 20;

void run_stop_command(const Guard::Duties& duties) {
  const pid_t pid = ::fork();
  if (pid != 0) {
    ::waitpid(pid, nullptr, 0);
    return;
  }
  std::vector<std::string> command = duties.stop_command;
  std::vector<char*> argv;
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  for (const auto& [name, value] : duties.environment) ::setenv(name.c_str(), value.c_str(), 1);
  const int null = ::open("/dev/null", O_RDWR);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(null, fd);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::alarm(stop_command_seconds);
  ::execvp(argv[0], argv.data());
  ::_exit(127);
}

/// Culvert has one thread, so the forked copy may allocate.
[[noreturn]] void stand_guard(int lifeline, Guard::Duties duties) {
  std::ranges::sort(duties.outputs);
  ::setpgid(0, 0);
  ::prctl(PR_SET_NAME, "culvert-guard");
  // Any other descriptor would keep another child's pipe, or a lock, alive.
  ::dup2(lifeline, STDIN_FILENO);
  if (::dup2(duties.input, STDOUT_FILENO) < 0) ::close(STDOUT_FILENO);
  ::close(STDERR_FILENO);
  int first = STDERR_FILENO + 1;
  for (const int held : duties.outputs) {
    if (held > first)
      ::close_range(static_cast<unsigned>(first), static_cast<unsigned>(held - 1), 0);
    first = std::max(first, held + 1);
  }
  ::closefrom(first);

  bool must_stop = !duties.stop_command.empty();
  for (char order = 0; ::read(STDIN_FILENO, &order, 1) == 1 && order != kill_order;) {
    if (order == release_order) ::close(STDOUT_FILENO);
    if (order == cancel_order) must_stop = false;
  }
  if (must_stop) run_stop_command(duties);
  std::error_code ignored;
  if (!duties.folder.empty()) std::filesystem::remove_all(duties.folder, ignored);
  // The guard dies with its group, and only then does the child's input close.
  ::kill(-::getpid(), SIGKILL);
  ::_exit(1);
}

void give_order(const FileDescriptor& lifeline, char order) {
  // If someone has killed the guard, it holds nothing any more.
  [[maybe_unused]] const ssize_t written = ::write(lifeline.get(), &order, 1);
}

}  // namespace

PipeEnds make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw errno_error("cannot make a pipe");
  return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

Guard::Guard(const Duties& duties) : has_stop_command_(!duties.stop_command.empty()) {
  PipeEnds lifeline = make_pipe();
  // Signals meant for the group must never reach the guard, not even just after the fork.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, &before);
  pid_ = ::fork();
  if (pid_ == 0) stand_guard(lifeline.read.get(), duties);
  ::sigprocmask(SIG_SETMASK, &before, nullptr);
  if (pid_ < 0) throw errno_error("cannot start a process");
  ::setpgid(pid_, pid_);
  lifeline_ = std::move(lifeline.write);
}

Guard::~Guard() {
  lifeline_.close();
  ::kill(pid_, SIGCONT);
  // While the guard is unreaped its group's number cannot be reused, so the kill is safe. It
  // matters only if the guard was itself killed before it could act.
  siginfo_t ignored{};
  while (::waitid(P_PID, static_cast<id_t>(pid_), &ignored, WEXITED | WNOWAIT) != 0 &&
         errno == EINTR) {
  }
  ::kill(-pid_, SIGKILL);
  while (::waitpid(-pid_, nullptr, 0) > 0 || errno == EINTR) {
  }
}

void Guard::signal_group(int number) const {
  // Killing only the engine's client would leave the container running, at the end of its input.
  if (number == SIGKILL && has_stop_command_) return give_order(lifeline_, kill_order);
  ::kill(-pid_, number);
}

void Guard::release_input() { give_order(lifeline_, release_order); }

void Guard::cancel_stop_command() { give_order(lifeline_, cancel_order); }

}  // namespace culvert::orchestrator
