#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "connectors/file/source/settings.hpp"

namespace culvert::file {

/// A file as it was when it was listed.
struct SourceFile {
  std::string path;
  std::string name;  ///< The path below the stream's folder.
  std::uint64_t size = 0;
  std::int64_t modified_nanos = 0;

  /// Differs when the file has changed.
  std::string version() const;
  /// Throws a transient Error if the file is no longer as it was listed.
  void require_unchanged() const;
  /// Whether a process has it open for writing. Linux tells only the file's owner and root.
  bool is_being_written() const;
};

/// The files at `path`.
struct FileSet {
  std::string stream;                    ///< The name of the stream that they make together.
  bool single = false;                   ///< `path` names one file.
  std::vector<SourceFile> files;         ///< In name order; never none.
  std::vector<std::string> passed_over;  ///< A folder's files of other kinds.

  /// Throws a configuration Error if there are none.
  static FileSet list(const Settings& settings);
};

/// Whether to read a file as JSON or as CSV. `text` has not been consumed.
bool holds_json(TextReader& text, const Settings& settings);

}  // namespace culvert::file
