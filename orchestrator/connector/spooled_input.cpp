#include "orchestrator/connector/spooled_input.hpp"

#include <fcntl.h>

#include <vector>

#include "orchestrator/process/event_loop.hpp"

namespace culvert::orchestrator {

SpooledInput::SpooledInput() {
  const FileDescriptor file = FileDescriptor::open(path(), O_WRONLY | O_CREAT | O_EXCL);
  std::vector<char> buffer(std::size_t{1} << 20);
  while (const std::size_t count = read_standard_input(buffer)) {
    write_all(file.get(), {buffer.data(), count}, path() + " (TMPDIR)");
  }
}

}  // namespace culvert::orchestrator
