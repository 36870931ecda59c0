#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "orchestrator/process/event_loop.hpp"
#include "orchestrator/process/guard.hpp"
#include "orchestrator/process/launch.hpp"
#include "protocol/line_buffer.hpp"

namespace culvert::orchestrator {

struct ExitStatus {
  int code = 0;
  int signal = 0;

  bool success() const { return code == 0 && signal == 0; }
  /// "exited with code 1" or "was killed by SIGKILL".
  std::string describe() const;
};

using LineHandler = std::function<void(std::string_view)>;

/// A running program with its three pipes and its Guard. No method blocks. Destruction kills its
/// whole process group, and does so before its input can end.
class ChildProcess {
 public:
  /// The guard removes `private_folder`, if one is named.
  ChildProcess(const Launch& launch, LineHandler on_stderr, const std::string& private_folder = "");
  ~ChildProcess();

  /// Moves what bytes it can. Standard output is read only once next_line() has run dry, so a
  /// caller that stops taking lines slows the child down.
  void pump();
  /// The next line of standard output; valid until the next pump().
  std::optional<std::string_view> next_line();
  /// See LineBuffer::extend().
  std::size_t extend(std::string_view& line, std::string_view prefix) {
    return output_.extend(line, prefix);
  }

  /// Append to this; pump() sends it.
  std::string& input() { return input_; }
  std::size_t unsent_bytes() const { return input_.size() - input_offset_; }
  std::uint64_t sent_bytes() const { return sent_bytes_; }
  /// Ends the input once all of it has been sent.
  void close_input() { closing_input_ = true; }
  /// Whether the input has ended and the child has read all of it.
  bool consumed_input() const;

  /// To the whole group.
  void signal(int number) const;
  /// Whether it has exited, and we are waiting for its output to end.
  bool is_held_open() const { return status_ && stdout_.is_open() && wants_output_; }
  /// Set once it has exited, although what it has started may still write.
  const std::optional<ExitStatus>& exit_status() const { return status_; }
  /// Set once the child has exited and all its output has been taken.
  std::optional<ExitStatus> finished() const;

 private:
  void reap();
  void write_input();
  void read_stderr();

  // Declared before the guard, so that they are closed after it has killed the group.
  PipeEnds stdin_ends_;
  PipeEnds stdout_ends_;
  PipeEnds stderr_ends_;
  Pipe stdin_;
  Pipe stdout_;
  Pipe stderr_;
  Guard guard_;
  pid_t pid_ = -1;
  std::optional<ExitStatus> status_;

  std::string input_;
  std::size_t input_offset_ = 0;
  std::uint64_t sent_bytes_ = 0;
  bool closing_input_ = false;
  LineBuffer output_;
  bool wants_output_ = true;
  LineBuffer errors_;
  LineHandler on_stderr_;
};

/// Runs a helper program, such as an installer, with no input. Throws Interrupted.
ExitStatus run_program(const Launch& launch, const LineHandler& on_stdout,
                       const LineHandler& on_stderr);

}  // namespace culvert::orchestrator
