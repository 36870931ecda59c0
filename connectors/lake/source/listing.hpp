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
  std::string format = {};  ///< Of text files, if a manifest says which.
  /// The KEY=VALUE folders that end the user's `path`. The files' names do not have them.
  std::string outer_folders = {};
  bool is_overwritten = false;  ///< Each of Culvert's runs replaces its files.
  std::vector<Warning> warnings = {};
};

/// Those at the config's `path`. Throws a configuration Error if there are none.
std::vector<Dataset> find_datasets(const Store& store, const Json& config);

}  // namespace culvert::lake
