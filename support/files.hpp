#pragma once

#include <sys/types.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "protocol/json.hpp"

namespace culvert {

/// Owns a file descriptor.
class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int fd) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(other.release()) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept;
  ~FileDescriptor() { close(); }

  /// open(2) with O_CLOEXEC. Throws a configuration Error that names the path.
  static FileDescriptor open(const std::string& path, int flags, mode_t mode = 0600);

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }
  void close();

 private:
  int fd_ = -1;
};

/// A new file in TMPDIR, which goes with its descriptor.
FileDescriptor open_nameless_file();
inline constexpr std::string_view nameless_file_label = "a temporary file in TMPDIR";

/// Returns 0 at the end of the input. `what` names the input in errors.
std::size_t read_some(int fd, std::span<char> buffer, std::string_view what);
std::string read_all(int fd, std::string_view what);
void write_all(int fd, std::string_view bytes, std::string_view what);

std::string read_file(const std::string& path);
/// Throws a configuration Error that names the file.
Json read_json_file(const std::string& path);

/// Throws a configuration Error unless the file could be written or created, and a journal beside
/// it.
void require_writable_with_folder(const std::string& path);

/// Makes a rename or a new file in the folder of `path` survive a crash.
void sync_parent_directory(const std::string& path);

/// Readers, and a crash, see the old content or the new. A new file is private to the user; an
/// existing one keeps its mode, and a symbolic link its target.
void replace_file(const std::string& path, std::string_view content);

}  // namespace culvert
