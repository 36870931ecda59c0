#include "orchestrator/store/home.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "orchestrator/store/store.hpp"
#include "protocol/error.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {
namespace {

namespace fs = std::filesystem;

constexpr const char* store_file = "/store.db";

/// Returns whether the folder is new.
bool make_private_folder(const std::string& path) {
  if (::mkdir(path.c_str(), 0700) == 0) return true;
  if (errno == EEXIST) return false;
  throw errno_error("cannot create " + path + " (CULVERT_HOME can name another place)",
                    ErrorKind::configuration);
}

}  // namespace

Home::Home(const std::string& connection_folder, Renaming renaming)
    : renaming_(std::move(renaming)) {
  const char* const chosen = std::getenv("CULVERT_HOME");
  path_ = chosen != nullptr && *chosen != '\0' ? fs::absolute(chosen)
                                               : fs::path(connection_folder) / ".culvert";
  while (path_.size() > 1 && path_.ends_with('/')) path_.pop_back();
}

Home::~Home() = default;

void Home::create() {
  std::error_code reported_below;
  fs::create_directories(fs::path(path_).parent_path(), reported_below);
  if (!make_private_folder(path_)) return;
  const std::string ignore = path_ + "/.gitignore";
  write_all(FileDescriptor::open(ignore, O_WRONLY | O_CREAT).get(), "*\n", ignore);
}

std::string Home::folder(std::string_view name) {
  create();
  std::string path = fs::path(path_) / name;
  make_private_folder(path);
  return path;
}

Store& Home::store() {
  if (!store_) {
    create();
    // It may hold credentials, and a home that the user made may be open to others.
    FileDescriptor::open(path_ + store_file, O_RDONLY | O_CREAT, 0600);
    store_ = std::make_unique<Store>(path_ + store_file, renaming_);
  }
  return *store_;
}

Store* Home::existing_store() {
  std::error_code absent;
  return store_ || fs::exists(path_ + store_file, absent) ? &store() : nullptr;
}

}  // namespace culvert::orchestrator
