#include "connectors/lake/store/store.hpp"

#include <arrow/buffer.h>
#include <arrow/filesystem/filesystem.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "connectors/file/destination/staged_file.hpp"
#include "connectors/lake/store/file_systems.hpp"
#include "connectors/lake/store/status.hpp"
#include "connectors/lake/store/upload.hpp"
#include "support/digest.hpp"

namespace culvert::lake {
namespace {

class LocalUpload final : public Upload {
 public:
  explicit LocalUpload(const std::string& path) : file_(path, false) {}

  arrow::Status Write(const void* data, std::int64_t size) override {
    try {
      file_.write({static_cast<const char*>(data), static_cast<std::size_t>(size)});
    } catch (const Error& error) {
      return arrow::Status::IOError(error.what());
    }
    size_ += size;
    return arrow::Status::OK();
  }

  void finish() override {
    file_.finish();
    file_.publish();
  }

 private:
  file::StagedFile file_;
};

class CloudUpload final : public Upload {
 public:
  CloudUpload(std::shared_ptr<arrow::io::OutputStream> stream, std::string path,
              std::function<void()> publish)
      : stream_(std::move(stream)), path_(std::move(path)), publish_(std::move(publish)) {}
  /// The stream's own destructor would complete the upload.
  ~CloudUpload() override {
    if (!stream_->closed()) std::ignore = stream_->Abort();
  }

  arrow::Status Write(const void* data, std::int64_t size) override {
    size_ += size;
    return stream_->Write(data, size);
  }

  void finish() override {
    require(stream_->Close(), "write", path_);
    publish_();
  }

 private:
  std::shared_ptr<arrow::io::OutputStream> stream_;
  std::string path_;
  std::function<void()> publish_;
};

Object object_of(const arrow::fs::FileInfo& info, std::string name) {
  return {std::move(name), info.size(), info.mtime().time_since_epoch().count()};
}

/// Makes the folders that lead to a file, so that they survive a crash.
void make_folders_for(const std::filesystem::path& file) {
  const std::filesystem::path folder = file.parent_path();
  std::error_code ignored;  // Using it reports the fault.
  if (std::filesystem::exists(folder, ignored)) return;
  make_folders_for(folder);
  if (std::filesystem::create_directory(folder, ignored)) sync_parent_directory(folder);
}

}  // namespace

Store::Store(const Json& config)
    : system_(open_file_system(config)), is_local_(system_->type_name() == "local") {}

std::string Store::own(const std::string& path) const {
  std::string result = is_local_ ? (std::filesystem::current_path() / path).string()
                                 : path.substr(path.find("://") + 3);
  while (result.size() > 1 && result.ends_with('/')) result.pop_back();
  return result;
}

std::vector<Object> Store::list(const std::string& folder, int depth) const {
  arrow::fs::FileSelector selector;
  selector.base_dir = own(folder);
  selector.allow_not_found = true;
  selector.recursive = depth > 0;
  selector.max_recursion = depth;
  const std::size_t start = as_folder(selector.base_dir).size();
  std::vector<Object> objects;
  for (const arrow::fs::FileInfo& info : require(system_->GetFileInfo(selector), "list", folder)) {
    if (info.IsFile()) objects.push_back(object_of(info, info.path().substr(start)));
  }
  std::ranges::sort(objects, {}, &Object::name);
  return objects;
}

std::vector<std::string> Store::names(const std::string& folder) const {
  std::vector<std::string> found;
  if (!is_local_) {
    for (Object& object : list(folder)) found.push_back(std::move(object.name));
    return found;
  }
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(own(folder), error))
    found.push_back(entry.path().filename());
  if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory)
    throw Error(ErrorKind::configuration, "cannot list {}: {}", folder, error.message());
  std::ranges::sort(found);
  return found;
}

std::optional<Object> Store::find(const std::string& path) const {
  const arrow::fs::FileInfo info = require(system_->GetFileInfo(own(path)), "look at", path);
  return info.IsFile() ? std::optional(object_of(info, info.base_name())) : std::nullopt;
}

void Store::require_bucket(const std::string& path) const {
  if (is_local_) return;
  const std::string bucket = own(path).substr(0, own(path).find('/'));
  // Credentials may be good for a prefix alone, so a refusal says nothing.
  const auto info = system_->GetFileInfo(bucket);
  if (!info.ok() || info->type() != arrow::fs::FileType::NotFound) return;
  throw Error(ErrorKind::configuration, "there is no bucket '{}'. Create it, or correct `path`",
              bucket);
}

std::shared_ptr<arrow::io::RandomAccessFile> Store::open(const std::string& path,
                                                         std::int64_t size) const {
  // Knowing its size spares a request.
  arrow::fs::FileInfo info(own(path), arrow::fs::FileType::File);
  info.set_size(size);
  return require(system_->OpenInputFile(info), "open", path);
}

std::optional<std::string> Store::read(const std::string& path) const {
  try {
    const auto file = require(system_->OpenInputFile(own(path)), "open", path);
    return require(file->Read(require(file->GetSize(), "read", path)), "read", path)->ToString();
  } catch (const Error&) {
    if (find(path)) throw;
    return std::nullopt;
  }
}

std::shared_ptr<Upload> Store::create(const std::string& path) const {
  if (is_local_) {
    make_folders_for(own(path));
    return std::make_shared<LocalUpload>(path);
  }
  // On GCS an abandoned upload is completed, and Azure empties the file at its start.
  const bool is_atomic = system_->type_name() == "s3";
  const std::string first =
      is_atomic ? path : folder_of(path) + ".culvert-" + random_hex(8) + ".tmp";
  const auto publish = [store = *this, first, path] {
    if (first == path || store.move(first, path)) return;
    throw Error(ErrorKind::transient, "{} was removed while it was being written", first);
  };
  return std::make_shared<CloudUpload>(
      require(system_->OpenOutputStream(own(first)), "write", path), path, publish);
}

void Store::write(const std::string& path, std::string_view content) const {
  const std::shared_ptr<Upload> upload = create(path);
  require(upload->Write(content), "write", path);
  upload->finish();
}

bool Store::succeeds_unless_gone(const arrow::Status& status, const char* verb,
                                 const std::string& path) const {
  if (!status.ok() && find(path)) require(status, verb, path);
  return status.ok();
}

bool Store::move(const std::string& from, const std::string& to) const {
  if (!is_local_) {
    if (!succeeds_unless_gone(system_->CopyFile(own(from), own(to)), "copy", from)) return false;
    remove(from);
    return true;
  }
  make_folders_for(own(to));
  if (!succeeds_unless_gone(system_->Move(own(from), own(to)), "move", from)) return false;
  sync_parent_directory(own(to));
  return true;
}

void Store::remove(const std::string& path) const {
  succeeds_unless_gone(system_->DeleteFile(own(path)), "delete", path);
}

}  // namespace culvert::lake
