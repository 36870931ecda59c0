#include "connectors/lake/source/stored_files.hpp"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <fcntl.h>

#include <mutex>

#include "connectors/lake/store/status.hpp"
#include "protocol/temporal.hpp"

namespace culvert::lake {
namespace {

class StoredFiles final : public file::FileStore {
 public:
  StoredFiles(const Store& store, bool never_change) : store_(store), never_change_(never_change) {}

  FileDescriptor open(const file::SourceFile& file) override {
    if (store_.is_local()) return FileDescriptor::open(file.path, O_RDONLY);
    const std::scoped_lock lock(mutex_);
    if (file.path != copied_path_) download(file);
    return FileDescriptor::open(fmt::format("/proc/self/fd/{}", copy_.get()), O_RDONLY);
  }

  bool is_unchanged(const file::SourceFile& file) override {
    if (never_change_) return true;
    const std::optional<Object> now = store_.find(file.path);
    // A listing may give a finer time than a look at one file.
    return now && std::cmp_equal(now->size, file.size) &&
           now->modified_nanos / nanos_per_second == file.modified_nanos / nanos_per_second;
  }

 private:
  void download(const file::SourceFile& file) {
    constexpr std::int64_t piece_bytes = 8 << 20;
    copied_path_.clear();
    copy_ = open_nameless_file();
    const auto size = static_cast<std::int64_t>(file.size);
    const auto input = store_.open(file.path, size);
    for (std::int64_t offset = 0; offset < size; offset += piece_bytes) {
      const auto piece = require(input->Read(piece_bytes), "read", file.path);
      write_all(copy_.get(), std::string_view(*piece), nameless_file_label);
    }
    copied_path_ = file.path;
  }

  const Store& store_;
  bool never_change_;
  std::mutex mutex_;
  std::string copied_path_;
  FileDescriptor copy_;
};

}  // namespace

std::shared_ptr<file::FileStore> files_in(const Store& store, bool never_change) {
  return std::make_shared<StoredFiles>(store, never_change);
}

}  // namespace culvert::lake
