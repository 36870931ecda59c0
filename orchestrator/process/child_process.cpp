#include "orchestrator/process/child_process.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "protocol/error.hpp"

namespace culvert::orchestrator {
namespace {

/// The most that Linux gives without privileges. Larger pipes mean fewer context switches.
constexpr int pipe_bytes = 1 << 20;
/// A longer line of stderr is logged in pieces, so that it cannot fill our memory.
constexpr std::size_t max_stderr_line_bytes = std::size_t{1} << 20;

void enlarge(const FileDescriptor& pipe) { ::fcntl(pipe.get(), F_SETPIPE_SZ, pipe_bytes); }

}  // namespace

std::string ExitStatus::describe() const {
  if (signal == 0) return fmt::format("exited with code {}", code);
  const char* const name = ::sigabbrev_np(signal);
  return name != nullptr ? fmt::format("was killed by SIG{}", name)
                         : fmt::format("was killed by signal {}", signal);
}

ChildProcess::ChildProcess(const Launch& launch, LineHandler on_stderr,
                           const std::string& private_folder)
    : stdin_ends_(make_pipe()),
      stdout_ends_(make_pipe()),
      stderr_ends_(make_pipe()),
      guard_({stdin_ends_.write.get(),
              {stdout_ends_.read.get(), stderr_ends_.read.get()},
              private_folder,
              launch.stop_command,
              launch.environment}),
      on_stderr_(std::move(on_stderr)) {
  PipeEnds output = std::move(stdout_ends_);
  PipeEnds errors = std::move(stderr_ends_);
  enlarge(stdin_ends_.write);
  enlarge(output.write);
  // We keep the read end of its input, to learn afterwards whether the child read everything.
  pid_ = spawn(launch, {stdin_ends_.read.get(), output.write.get(), errors.write.get()},
               guard_.group());
  stdin_ = Pipe(std::move(stdin_ends_.write));
  stdout_ = Pipe(std::move(output.read));
  stderr_ = Pipe(std::move(errors.read));
}

ChildProcess::~ChildProcess() {
  // A child that has left its group is out of the guard's reach.
  if (!status_ && ::getpgid(pid_) != guard_.group()) ::kill(pid_, SIGKILL);
}

void ChildProcess::pump() {
  // Reaping comes first: whatever an ended child wrote is then in its pipes.
  reap();
  write_input();
  read_stderr();
  if (!stdout_.is_open() || !wants_output_) return;
  const std::size_t count = stdout_.read(output_.space());
  output_.filled(count);
  wants_output_ = count == 0;
  // After a success, a process that it left behind may still be writing records.
  if (count == 0 && status_ && !status_->success()) stdout_.close();
}

void ChildProcess::reap() {
  int status = 0;
  if (status_ || ::waitpid(pid_, &status, WNOHANG) != pid_) return;
  status_ = WIFSIGNALED(status) ? ExitStatus{.signal = WTERMSIG(status)}
                                : ExitStatus{.code = WEXITSTATUS(status)};
  if (status_->success()) guard_.cancel_stop_command();
}

void ChildProcess::write_input() {
  if (!stdin_.is_open()) return;
  if (unsent_bytes() > 0) {
    const std::size_t count = stdin_.write(std::string_view(input_).substr(input_offset_));
    input_offset_ += count;
    sent_bytes_ += count;
    if (input_offset_ >= unsent_bytes()) input_.erase(0, std::exchange(input_offset_, 0));
  }
  if (closing_input_ && unsent_bytes() == 0) {
    stdin_.close();
    guard_.release_input();
  }
}

void ChildProcess::read_stderr() {
  if (!stderr_.is_open()) return;
  const std::size_t count = stderr_.read(errors_.space());
  errors_.filled(count);
  while (const auto line = errors_.next_line()) on_stderr_(*line);
  if (count == 0 && status_ && !stdout_.is_open()) stderr_.close();
  if (errors_.unfinished().size() > (stderr_.is_open() ? max_stderr_line_bytes : 0)) {
    on_stderr_(errors_.take_unfinished());
  }
}

std::optional<std::string_view> ChildProcess::next_line() {
  if (const auto line = output_.next_line()) return line;
  wants_output_ = true;
  if (stdout_.is_open() || !status_ || output_.unfinished().empty()) return std::nullopt;
  // Half a line from a child that was killed would only hide the real cause.
  const std::string_view rest = output_.take_unfinished();
  return status_->signal == 0 ? std::optional(rest) : std::nullopt;
}

bool ChildProcess::consumed_input() const {
  int unread = 0;
  ::ioctl(stdin_ends_.read.get(), FIONREAD, &unread);
  return !stdin_.is_open() && unread == 0;
}

void ChildProcess::signal(int number) const { guard_.signal_group(number); }

std::optional<ExitStatus> ChildProcess::finished() const {
  const bool drained = !stdout_.is_open() && !stderr_.is_open() && output_.unfinished().empty();
  return drained ? status_ : std::nullopt;
}

ExitStatus run_program(const Launch& launch, const LineHandler& on_stdout,
                       const LineHandler& on_stderr) {
  ChildProcess child(launch, on_stderr);
  child.close_input();
  while (true) {
    child.pump();
    while (const auto line = child.next_line()) on_stdout(*line);
    if (const auto status = child.finished()) return *status;
    wait_for_events();
  }
}

}  // namespace culvert::orchestrator
