#pragma once

#include <string>
#include <vector>

#include "connectors/file/bytes/byte_source.hpp"

namespace culvert::file {

/// A file that may be compressed with gzip, zstd, bzip2 or xz, or be a ZIP archive. Its content
/// says which. One that is damaged, encrypted or expands hugely gives an Error, here or when it is
/// read.
class PackedFile {
 public:
  explicit PackedFile(RawFile file);

  const std::string& path() const { return file_.path; }
  bool is_zip() const { return packing_ == Packing::zip; }

  /// Of any file but a ZIP archive.
  Content content() const;

  /// The files in a ZIP archive, in the byte order of their names.
  const std::vector<std::string>& members() const { return members_; }
  Content member(const std::string& name) const;

 private:
  enum class Packing { none, gzip, compressed, zip };

  RawFile file_;
  Packing packing_ = Packing::none;
  std::vector<std::string> members_;
};

}  // namespace culvert::file
