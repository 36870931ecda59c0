#include "orchestrator/process/event_loop.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>

#include "protocol/error.hpp"

namespace culvert::orchestrator {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Descriptor = asio::posix::basic_stream_descriptor<asio::io_context::executor_type>;

struct EventLoop {
  EventLoop() {
    // Under nohup a hang-up stays ignored.
    if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) signals.add(SIGHUP);
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    await_signal();
  }

  void await_signal() {
    signals.async_wait([this](const error_code& error, int number) {
      if (error) return;
      if (number != SIGCHLD) interruption = number;
      await_signal();
    });
  }

  asio::io_context context{1};
  asio::signal_set signals{context, SIGINT, SIGTERM, SIGCHLD};
  int interruption = 0;
  bool busy = false;
};

EventLoop& loop() {
  static EventLoop instance;
  return instance;
}

}  // namespace

const char* Interrupted::what() const noexcept {
  if (signal == SIGINT) return "stopped by SIGINT";
  return signal == SIGTERM ? "stopped by SIGTERM" : "stopped by SIGHUP";
}

void start_event_loop() { loop(); }

void wait_for_events(std::chrono::milliseconds limit) {
  if (!std::exchange(loop().busy, false)) loop().context.run_one_for(limit);
  loop().context.poll();
  if (const int number = std::exchange(loop().interruption, 0)) throw Interrupted(number);
}

void pause_for(std::chrono::milliseconds duration) {
  for (const auto end = Clock::now() + duration; Clock::now() < end;) wait_for_events();
}

std::size_t read_standard_input(std::span<char> buffer) {
  // It may be a file or a shared terminal, so it can be neither watched nor made non-blocking.
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  for (bool ready = false; !ready;) {
    ready = ::poll(&input, 1, 100) > 0;
    wait_for_events({});
  }
  return read_some(STDIN_FILENO, buffer, "standard input");
}

struct Pipe::End : std::enable_shared_from_this<End> {
  explicit End(int fd) : descriptor(loop().context, fd) { descriptor.non_blocking(true); }

  void settle(const error_code& error, Descriptor::wait_type direction) {
    if (error != asio::error::would_block) {
      if (error) throw Error(ErrorKind::system, "a pipe failed: {}", error.message());
      loop().busy = true;
    } else if (!std::exchange(watched, true)) {
      descriptor.async_wait(direction, [weak = weak_from_this()](const error_code&) {
        if (const auto end = weak.lock()) end->watched = false;
      });
    }
  }

  Descriptor descriptor;
  bool watched = false;
};

Pipe::Pipe() = default;
Pipe::Pipe(FileDescriptor descriptor) : end_(std::make_shared<End>(descriptor.release())) {}
Pipe& Pipe::operator=(Pipe&& other) noexcept = default;
Pipe::~Pipe() = default;

void Pipe::close() {
  end_.reset();
  loop().busy = true;
}

std::size_t Pipe::read(std::span<char> buffer) {
  error_code error;
  const std::size_t count =
      end_->descriptor.read_some(asio::buffer(buffer.data(), buffer.size()), error);
  if (error == asio::error::eof) {
    close();
  } else {
    end_->settle(error, Descriptor::wait_read);
  }
  return count;
}

std::size_t Pipe::write(std::string_view bytes) {
  error_code error;
  const std::size_t count =
      end_->descriptor.write_some(asio::buffer(bytes.data(), bytes.size()), error);
  end_->settle(error, Descriptor::wait_write);
  return count;
}

}  // namespace culvert::orchestrator
