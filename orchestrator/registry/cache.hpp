#pragma once

#include <map>
#include <optional>
#include <string>

#include "orchestrator/store/home.hpp"
#include "protocol/json.hpp"

namespace culvert::orchestrator {

/// Contents by name.
using Files = std::map<std::string, std::string>;

/// What has been fetched, under registry/ in Culvert's home. An entry is some files that belong
/// together. A file is stored under its checksum, and the entry's receipt is written last, so a
/// failure or a second run never leaves a part of an entry.
class Cache {
 public:
  struct Entry {
    Files files;
    std::string origin;  ///< The checksum of where it came from, which may hold a password.
    std::int64_t fetched_millis = 0;
  };

  explicit Cache(Home& home) : home_(home) {}

  /// Throws a configuration Error if a file has changed since it was stored.
  std::optional<Entry> find(const std::string& key) const;
  /// With an `origin` the entry is an index, and replaces the files of the one before.
  void store(const std::string& key, const Files& files, const std::string& origin = "");

 private:
  std::string receipt_path(const std::string& key) const;
  std::string file_path(const std::string& checksum) const;

  Home& home_;
};

/// The SHA-256 of each file, by its name.
Json checksums_of(const Files& files);

}  // namespace culvert::orchestrator
