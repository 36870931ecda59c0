#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/file/source/file_set.hpp"
#include "connectors/lake/store/store.hpp"
#include "protocol/warning.hpp"

namespace culvert::lake {

/// Files that are read together. Parquet files make one stream, and text files as many as the file
/// source finds in them.
struct Dataset {
  file::FileSet set;
  bool is_parquet = false;
  /// The KEY=VALUE folders that end the user's `path`. The files' names do not have them.
  std::string outer_folders = {};
  // What a manifest says of it, if it is in a lake that Culvert wrote. It may then have no files.
  Json columns = {};        ///< Their schemas.
  Json text_settings = {};  ///< With which the file source reads its parts exactly.
  std::string problem = {};
  std::vector<Warning> warnings = {};

  bool has_text() const { return !is_parquet && !set.files.empty(); }
};

/// Those at the config's `path`. Throws a configuration Error if there are none.
std::vector<Dataset> find_datasets(const Store& store, const Json& config);

}  // namespace culvert::lake
