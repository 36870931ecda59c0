#include "orchestrator/store/run_marks.hpp"

#include <fcntl.h>

#include "protocol/error.hpp"

namespace culvert::orchestrator {
namespace {

std::string file_of(const Home& home) { return home.path() + "/locks/runs"; }

flock byte_of(std::int64_t run) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = run, .l_len = 1};
}

}  // namespace

FileDescriptor mark_as_running(Home& home, std::int64_t run) {
  home.folder("locks");
  FileDescriptor file = FileDescriptor::open(file_of(home), O_RDWR | O_CREAT);
  flock range = byte_of(run);
  if (::fcntl(file.get(), F_SETLK, &range) != 0) throw errno_error("cannot lock " + file_of(home));
  return file;
}

bool is_running(const Home& home, std::int64_t run) {
  const FileDescriptor file(::open(file_of(home).c_str(), O_RDONLY | O_CLOEXEC));
  flock range = byte_of(run);
  return file && ::fcntl(file.get(), F_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

}  // namespace culvert::orchestrator
