#pragma once

#include <functional>
#include <vector>

#include "connectors/file/source/file_parts.hpp"
#include "connectors/file/source/read_history.hpp"

namespace culvert::file {

/// One stream's files as a run finds them.
struct StreamInput {
  StreamFiles all;  ///< Without the unfinished ones.
  ReadHistory history;
  std::vector<SourceFile> unfinished;  ///< Still being written.
  bool hidden = false;                 ///< It is made of hidden sheets.
  bool is_inbox = false;  ///< It is a folder or a glob, from which files may be moved away.

  /// Those of `all` that the history has, or those that it lacks.
  StreamFiles files(bool already_read) const;
};

/// `state_of` gives a stream's saved state, or null. A file that its stream has read is not opened,
/// unless only its content can name its streams.
std::vector<StreamInput> find_streams(const FileSet& set, PartFinder& finder,
                                      const Settings& settings,
                                      const std::function<Json(const std::string&)>& state_of);

Error unfinished_error(const SourceFile& file);

}  // namespace culvert::file
