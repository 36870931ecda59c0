#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "connectors/file/bytes/byte_source.hpp"
#include "connectors/file/source/settings.hpp"

namespace culvert::file {

struct SourceFile;

/// Where files are that cannot just be opened by their paths.
class FileStore {
 public:
  virtual ~FileStore() = default;
  /// Any thread may call it.
  virtual FileDescriptor open(const SourceFile& file) = 0;
  virtual bool is_unchanged(const SourceFile& file) = 0;
};

/// A file as it was when it was listed.
struct SourceFile {
  std::string path;
  std::string name;  ///< The path below the stream's folder.
  std::uint64_t size = 0;
  std::int64_t modified_nanos = 0;
  std::shared_ptr<FileStore> store = {};  ///< Null for an ordinary file.
  std::string added_members = {};         ///< For each of its records, each after a comma.

  RawFile raw() const;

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
  /// Where some of a folder's files have a data extension, the others are its README and the like.
  void keep_data_files(bool stream_per_file);
};

/// The names that editors, browsers and export tools give to files that are no data, or not yet.
bool is_scratch(const std::string& name);

/// Whether to read a file as JSON or as CSV. `text` has not been consumed.
bool holds_json(TextReader& text, const Settings& settings);

}  // namespace culvert::file
