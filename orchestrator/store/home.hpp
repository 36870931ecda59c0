#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace culvert::orchestrator {

class Store;

/// A connection's `renamed_from` and its `name`.
struct Renaming {
  std::string from;
  std::string to;
};

/// Culvert's home: $CULVERT_HOME, or .culvert in the connection's folder. Nothing is created until
/// it is needed.
class Home {
 public:
  explicit Home(const std::string& connection_folder, Renaming renaming = {});
  ~Home();

  const std::string& path() const { return path_; }
  /// Creates the home and a folder in it, and returns that folder's absolute path.
  std::string folder(std::string_view name);

  Store& store();
  /// Null if nothing was ever stored.
  Store* existing_store();

 private:
  void create();

  std::string path_;
  Renaming renaming_;
  std::unique_ptr<Store> store_;
};

}  // namespace culvert::orchestrator
