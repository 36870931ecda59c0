#pragma once

#include <string>
#include <string_view>

namespace culvert::orchestrator {

/// A temporary folder that only this user can enter, removed with its content.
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
};

}  // namespace culvert::orchestrator
