#include "orchestrator/process/private_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <utility>

#include "protocol/error.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {

namespace {

namespace fs = std::filesystem;

constexpr std::string_view name_prefix = "culvert-private-";

/// Empty unless `path` is this user's folder, and no process held its lock.
FileDescriptor try_lock(const char* path) {
  FileDescriptor folder(::open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status {};
  const bool locked = folder && ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0 &&
                      ::fstat(folder.get(), &status) == 0 && status.st_uid == ::geteuid() &&
                      status.st_nlink > 0;
  return locked ? std::move(folder) : FileDescriptor();
}

/// A run that was killed together with its guards has left its configs behind, secrets and all.
void remove_abandoned_folders(const fs::path& parent) {
  std::error_code ignored;
  for (fs::directory_iterator entry(parent, ignored), end; entry != end; entry.increment(ignored)) {
    if (!entry->path().filename().string().starts_with(name_prefix)) continue;
    const FileDescriptor lock = try_lock(entry->path().c_str());
    if (lock) fs::remove_all(entry->path(), ignored);
  }
}

}  // namespace

PrivateFolder::PrivateFolder() {
  const char* const chosen = std::getenv("TMPDIR");
  const std::string parent = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  static bool tidied = false;
  if (!std::exchange(tidied, true)) remove_abandoned_folders(parent);
  // Until a new folder is locked, another run may take it for abandoned. Where the file system has
  // no locks, the last attempt stands, and nothing is ever taken for abandoned.
  for (int attempts = 3; attempts > 0 && !lock_; --attempts) {
    if (!path_.empty()) ::rmdir(path_.c_str());
    path_ = fs::absolute(parent) / fmt::format("{}XXXXXX", name_prefix);
    if (::mkdtemp(path_.data()) == nullptr) {
      throw errno_error("cannot make a temporary folder in " + parent + " (TMPDIR)");
    }
    lock_ = try_lock(path_.c_str());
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
