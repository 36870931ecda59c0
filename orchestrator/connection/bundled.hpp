#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace culvert::orchestrator {

/// How a short form, such as a URL or a path, names a bundled connector. This table is all that the
/// orchestrator knows of any of them: what one can do is in its spec.
struct BundledConnector {
  std::string name;
  std::string description;              ///< For help.
  std::vector<std::string> schemes;     ///< Of its URLs.
  std::vector<std::string> extensions;  ///< Of its paths, which become `path`, as NAME:PATH does.
  bool is_source = true;
  std::string how_to_get = {};      ///< Set if it is optional.
  std::string url_setting = "url";  ///< The one that a URL becomes.

  /// "postgresql://..." or "FILE.db, sqlite:PATH".
  std::string short_forms() const;
};

/// Those of databases and lakes. Any path that none of them takes is for connector_of_files.
const std::vector<BundledConnector>& bundled_databases();
inline constexpr std::string_view connector_of_files = "file";

}  // namespace culvert::orchestrator
