#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "connectors/file/destination/text_sink.hpp"
#include "support/files.hpp"

struct gzFile_s;

namespace culvert::file {

/// The next content of a file. Until publish() it has no name where the file system allows that,
/// so that even a killed process leaves nothing behind.
class StagedFile final : public TextSink {
 public:
  StagedFile(const std::string& path, bool gzip);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile() override;

  /// The file that is replaced: the target of `path`, if that is a symbolic link.
  const std::string& path() const override { return path_; }
  bool replaces_a_file() const { return !old_version_.empty(); }

  void write(std::string_view bytes) override;
  /// Makes the content durable. Nothing can be written afterwards.
  void finish();
  /// Throws a `locked` Error if the file is not as it was when this object was made.
  void require_unchanged() const;
  void publish();

 private:
  void flush();
  std::string temporary_name() const;

  std::string path_;
  std::string old_version_;
  std::string temporary_;  ///< Empty while the content has no name.
  FileDescriptor file_;
  bool gzip_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> compressor_;
  std::string buffer_;
};

/// Keeps other runs from publishing in the folder of `path` until the descriptor is closed.
FileDescriptor lock_folder_of(const std::string& path);

}  // namespace culvert::file
