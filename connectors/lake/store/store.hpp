#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "protocol/json.hpp"

// Arrow's headers are slow to compile, and most users of a Store need none.
namespace arrow {
class Status;
namespace fs {
class FileSystem;
}
namespace io {
class RandomAccessFile;
}
}  // namespace arrow

namespace culvert::lake {

struct Object {
  std::string name;  ///< Below the folder that was listed.
  std::int64_t size = 0;
  std::int64_t modified_nanos = 0;
};

class Upload;

/// Files on this machine or in a cloud, by paths as the user spells them. A folder's ends in a
/// slash, or is empty. Any thread may use it, and every method throws an Error that names the path.
class Store {
 public:
  static constexpr int any_depth = INT32_MAX;

  explicit Store(const Json& config);

  bool is_local() const { return is_local_; }
  /// How many requests are worth making at once.
  std::size_t lanes() const { return is_local_ ? 1 : 8; }

  /// The files up to `depth` folders down, in name order. None if there is no such folder.
  std::vector<Object> list(const std::string& folder, int depth = 0) const;
  /// The same of one folder. On a disk it shows them as of one moment, which list() does not.
  std::vector<std::string> names(const std::string& folder) const;
  /// Empty unless it is a file.
  std::optional<Object> find(const std::string& path) const;
  /// To a listing, a missing bucket looks like an empty one.
  void require_bucket(const std::string& path) const;

  std::shared_ptr<arrow::io::RandomAccessFile> open(const std::string& path,
                                                    std::int64_t size) const;
  /// Empty if it is gone.
  std::optional<std::string> read(const std::string& path) const;

  std::shared_ptr<Upload> create(const std::string& path) const;
  void write(const std::string& path, std::string_view content) const;
  /// In a cloud it is a copy and then a delete. Returns false if `from` is gone.
  bool move(const std::string& from, const std::string& to) const;
  /// It may be gone already.
  void remove(const std::string& path) const;

 private:
  std::string own(const std::string& path) const;
  bool succeeds_unless_gone(const arrow::Status& status, const char* verb,
                            const std::string& path) const;

  std::shared_ptr<arrow::fs::FileSystem> system_;
  bool is_local_;
};

inline std::string as_folder(const std::string& path) {
  return path.empty() || path.ends_with('/') ? path : path + "/";
}

/// "a/b/" for "a/b/c".
inline std::string folder_of(const std::string& path) {
  return path.substr(0, path.rfind('/') + 1);
}

}  // namespace culvert::lake
