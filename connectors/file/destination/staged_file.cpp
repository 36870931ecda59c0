#include "connectors/file/destination/staged_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include <zlib.h>

#include "protocol/error.hpp"
#include "support/digest.hpp"

namespace culvert::file {
namespace {

namespace fs = std::filesystem;

/// Small, because every stream has one.
constexpr std::size_t flush_bytes = std::size_t{32} << 10;

std::string folder_of(const std::string& path) { return fs::absolute(path).parent_path(); }

/// Empty if there is no such file.
std::string version_of(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return "";
  if (!S_ISREG(status.st_mode)) {
    throw Error(ErrorKind::configuration, "{} is not a file. Move it, or set `table:`", path);
  }
  return fmt::format("{}:{}:{}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

}  // namespace

StagedFile::StagedFile(const std::string& path, bool gzip)
    : path_(fs::is_symlink(path) ? fs::weakly_canonical(path).string() : path),
      old_version_(version_of(path_)),
      gzip_(gzip),
      compressor_(nullptr, gzclose) {
  const std::string folder = folder_of(path_);
  std::error_code ignored;  // The open below reports it.
  fs::create_directories(folder, ignored);
  // An unnamed file can only be given its name through /proc.
  if (::access("/proc/self/fd", X_OK) == 0) {
    file_ = FileDescriptor(::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
  }
  if (!file_) {
    temporary_ = temporary_name();
    file_ = FileDescriptor::open(temporary_, O_WRONLY | O_CREAT | O_EXCL, 0666);
  }
  if (struct stat old{}; ::stat(path_.c_str(), &old) == 0) {
    // Only root may give a file away; anyone else keeps at least its group, or goes without.
    if (::fchown(file_.get(), old.st_uid, old.st_gid) != 0) {
      std::ignore = ::fchown(file_.get(), static_cast<uid_t>(-1), old.st_gid);
    }
    ::fchmod(file_.get(), old.st_mode & 0777);
  }
}

StagedFile::~StagedFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

std::string StagedFile::temporary_name() const {
  return fmt::format("{}/.culvert-{}.tmp", folder_of(path_), random_hex(8));
}

void StagedFile::write(std::string_view bytes) {
  buffer_ += bytes;
  if (buffer_.size() >= flush_bytes) flush();
}

void StagedFile::flush() {
  if (!gzip_) {
    write_all(file_.get(), buffer_, path_);
  } else {
    if (!compressor_) compressor_.reset(gzdopen(::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0), "wb"));
    if (!compressor_ ||
        gzfwrite(buffer_.data(), 1, buffer_.size(), compressor_.get()) != buffer_.size()) {
      throw errno_error("cannot write to " + path_);
    }
  }
  buffer_.clear();
}

void StagedFile::finish() {
  flush();
  if ((compressor_ && gzclose(compressor_.release()) != Z_OK) || ::fsync(file_.get()) != 0) {
    throw errno_error("cannot write to " + path_);
  }
}

void StagedFile::require_unchanged() const {
  if (version_of(path_) == old_version_) return;
  throw Error(ErrorKind::locked,
              "{} was changed by something else during this run, and is left as it is. Run again",
              path_);
}

void StagedFile::publish() {
  if (temporary_.empty()) {
    temporary_ = temporary_name();
    const std::string unnamed = fmt::format("/proc/self/fd/{}", file_.get());
    if (::linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      throw errno_error("cannot write beside " + path_);
    }
  }
  if (::rename(temporary_.c_str(), path_.c_str()) != 0)
    throw errno_error("cannot replace " + path_);
  temporary_.clear();
  sync_parent_directory(path_);
}

FileDescriptor lock_folder_of(const std::string& path) {
  FileDescriptor folder = FileDescriptor::open(folder_of(path), O_RDONLY);
  // Where a folder cannot be locked, require_unchanged() still catches all but a close race.
  ::flock(folder.get(), LOCK_EX);
  return folder;
}

}  // namespace culvert::file
