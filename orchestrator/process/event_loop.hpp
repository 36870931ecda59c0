#pragma once

// Culvert has one thread. It polls its children without blocking, and sleeps in wait_for_events().

#include <chrono>
#include <cstddef>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "support/files.hpp"

namespace culvert::orchestrator {

using Clock = std::chrono::steady_clock;

/// SIGINT, SIGTERM or SIGHUP arrived. Not an Error, so that nothing retries or explains it.
struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  const char* what() const noexcept override;

  int signal;
};

/// From now on signals are reported by wait_for_events(), and orphans become our children.
void start_event_loop();

/// Returns when a Pipe that would have blocked is ready, a child has ended or `limit` has passed;
/// at once if any Pipe has moved bytes since the last call. Throws Interrupted.
void wait_for_events(std::chrono::milliseconds limit = std::chrono::milliseconds(100));

/// Sleeps, or throws Interrupted.
void pause_for(std::chrono::milliseconds duration);

/// Reads Culvert's own standard input, or throws Interrupted. Returns 0 at its end.
std::size_t read_standard_input(std::span<char> buffer);

/// Our end of a pipe. It never blocks.
class Pipe {
 public:
  Pipe();
  explicit Pipe(FileDescriptor descriptor);
  Pipe& operator=(Pipe&& other) noexcept;
  ~Pipe();

  bool is_open() const { return end_ != nullptr; }
  void close();

  /// Each returns the number of bytes moved. A read closes the pipe at the end of its input.
  std::size_t read(std::span<char> buffer);
  std::size_t write(std::string_view bytes);

 private:
  struct End;
  std::shared_ptr<End> end_;
};

}  // namespace culvert::orchestrator
