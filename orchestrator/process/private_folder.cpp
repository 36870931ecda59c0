#include "orchestrator/process/private_folder.hpp"

#include <fcntl.h>

#include <cstdlib>
#include <filesystem>

#include "protocol/error.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {

PrivateFolder::PrivateFolder() {
  const char* const chosen = std::getenv("TMPDIR");
  const std::string parent = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  path_ = std::filesystem::absolute(parent) / "culvert-XXXXXX";
  if (::mkdtemp(path_.data()) == nullptr) {
    throw errno_error("cannot make a temporary folder in " + parent + " (TMPDIR)");
  }
}

PrivateFolder::~PrivateFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string PrivateFolder::path_of(std::string_view name) const {
  return fmt::format("{}/{}", path_, name);
}

void PrivateFolder::write(std::string_view name, std::string_view content) const {
  const std::string file = path_of(name);
  write_all(FileDescriptor::open(file, O_WRONLY | O_CREAT | O_TRUNC).get(), content, file);
}

}  // namespace culvert::orchestrator
