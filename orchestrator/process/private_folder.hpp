#pragma once

#include <string>
#include <string_view>

#include "support/files.hpp"

namespace culvert::orchestrator {

/// A temporary folder that only this user can enter, removed with its content. Making the first
/// one also removes those that killed runs have left.
class PrivateFolder {
 public:
  PrivateFolder();
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder();

  const std::string& path() const { return path_; }
  std::string path_of(std::string_view name) const;
  void write(std::string_view name, std::string_view content) const;

 private:
  std::string path_;
  FileDescriptor lock_;  ///< Shows other runs that the folder is in use.
};

}  // namespace culvert::orchestrator
