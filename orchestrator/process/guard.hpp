#pragma once

#include <sys/types.h>

#include <array>
#include <map>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace culvert::orchestrator {

/// A small process that leads a child's process group and outlives Culvert just long enough to
/// clean up, even after SIGKILL. The kernel's own parent-death signal is not enough: it misses
/// grandchildren, and it comes after Culvert's pipes have closed, so that a destination would see a
/// clean end of input and commit half a table.
class Guard {
 public:
  struct Duties {
    int input = -1;  ///< A write end of the child's standard input, to hold open.
    /// Read ends of its output. A container engine's client must not die of a broken pipe before
    /// the stop command has run, because the engine would then close the container's input.
    std::array<int, 2> outputs{-1, -1};
    std::string folder;                              ///< To remove.
    std::vector<std::string> stop_command;           ///< Stops what lies outside the group.
    std::map<std::string, std::string> environment;  ///< Added for the stop command.
  };

  explicit Guard(const Duties& duties);
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  /// Returns when every process of the group is gone.
  ~Guard();

  pid_t group() const { return pid_; }
  /// SIGKILL waits for the stop command, if there is one.
  void signal_group(int number) const;
  /// Lets the child's input end.
  void release_input();
  /// The child has ended by itself, so there is no need for the stop command.
  void cancel_stop_command();

 private:
  pid_t pid_ = -1;
  bool has_stop_command_;
  FileDescriptor lifeline_;
};

struct PipeEnds {
  FileDescriptor read;
  FileDescriptor write;
};

/// Neither end survives an exec.
PipeEnds make_pipe();

}  // namespace culvert::orchestrator
