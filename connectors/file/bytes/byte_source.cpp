#include "connectors/file/bytes/byte_source.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "protocol/error.hpp"
#include "support/files.hpp"

namespace culvert::file {
namespace {

class PlainSource : public ByteSource {
 public:
  explicit PlainSource(const RawFile& file) : path_(file.path), file_(file.open()) {}

  std::size_t read(std::span<char> buffer) override {
    return read_some(file_.get(), buffer, path_);
  }

  bool seek(std::uint64_t offset) override {
    if (::lseek(file_.get(), static_cast<off_t>(offset), SEEK_SET) >= 0) return true;
    throw errno_error("cannot read " + path_);
  }

 private:
  std::string path_;
  FileDescriptor file_;
};

}  // namespace

RawFile RawFile::at(const std::string& path) {
  return {path, [path] { return FileDescriptor::open(path, O_RDONLY); }};
}

Content plain_content(const RawFile& file) {
  return {file.path, [file] { return std::make_unique<PlainSource>(file); }};
}

}  // namespace culvert::file
