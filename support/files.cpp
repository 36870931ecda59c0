#include "support/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "protocol/error.hpp"

namespace culvert {

FileDescriptor& FileDescriptor::operator=(FileDescriptor&& other) noexcept {
  if (this != &other) {
    close();
    fd_ = other.release();
  }
  return *this;
}

FileDescriptor FileDescriptor::open(const std::string& path, int flags, mode_t mode) {
  FileDescriptor file(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file) throw errno_error("cannot open " + path, ErrorKind::configuration);
  return file;
}

void FileDescriptor::close() {
  if (fd_ >= 0) ::close(release());
}

FileDescriptor open_nameless_file() {
  std::string path = std::filesystem::temp_directory_path() / "culvert-XXXXXX";
  FileDescriptor file(::mkstemp(path.data()));
  if (!file) throw errno_error(fmt::format("cannot make {}", nameless_file_label));
  ::unlink(path.c_str());
  return file;
}

std::size_t read_some(int fd, std::span<char> buffer, std::string_view what) {
  while (true) {
    const ssize_t count = ::read(fd, buffer.data(), buffer.size());
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno == EINTR) continue;
    const ErrorKind kind = errno == EISDIR ? ErrorKind::configuration : ErrorKind::system;
    throw errno_error(fmt::format("cannot read {}", what), kind);
  }
}

std::string read_all(int fd, std::string_view what) {
  std::string content;
  std::array<char, 65536> buffer;
  while (const std::size_t count = read_some(fd, buffer, what)) {
    content.append(buffer.data(), count);
  }
  return content;
}

void write_all(int fd, std::string_view bytes, std::string_view what) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      throw errno_error(fmt::format("cannot write to {}", what));
    }
  }
}

std::string read_file(const std::string& path) {
  return read_all(FileDescriptor::open(path, O_RDONLY).get(), path);
}

Json read_json_file(const std::string& path) {
  const std::string content = read_file(path);
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  try {
    return Json::parse(content.substr(content.starts_with(byte_order_mark) ? 3 : 0));
  } catch (const Error& error) {
    throw Error(ErrorKind::configuration, "{}: {}", path, error.what());
  }
}

void require_writable_with_folder(const std::string& path) {
  const std::filesystem::path file = std::filesystem::absolute(path);
  for (const auto& needed : {file.parent_path(), file}) {
    if (::access(needed.c_str(), W_OK) == 0 || (needed == file && errno == ENOENT)) continue;
    throw errno_error(fmt::format("cannot write to '{}'", needed.string()),
                      ErrorKind::configuration);
  }
}

void sync_parent_directory(const std::string& path) {
  const std::string folder = std::filesystem::absolute(path).parent_path();
  // Some file systems cannot sync a directory, and say so with EINVAL.
  if (::fsync(FileDescriptor::open(folder, O_RDONLY).get()) != 0 && errno != EINVAL) {
    throw errno_error("cannot sync " + folder);
  }
}

void replace_file(const std::string& path, std::string_view content) {
  const std::string target = std::filesystem::weakly_canonical(path);
  std::string temporary = target + ".XXXXXX";
  const FileDescriptor file(::mkostemp(temporary.data(), O_CLOEXEC));
  if (!file) throw errno_error("cannot write beside " + path);
  try {
    struct stat old {};
    if (::stat(target.c_str(), &old) == 0) ::fchmod(file.get(), old.st_mode & 0777);
    write_all(file.get(), content, path);
    if (::fsync(file.get()) != 0 || ::rename(temporary.c_str(), target.c_str()) != 0) {
      throw errno_error("cannot replace " + path);
    }
  } catch (const Error&) {
    ::unlink(temporary.c_str());
    throw;
  }
  sync_parent_directory(target);
}

}  // namespace culvert
