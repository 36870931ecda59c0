#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/file/source/file_set.hpp"

namespace culvert::file {

class Workbook;

/// One table in a file: all of it, a member of a ZIP archive or a sheet of a workbook.
struct FilePart {
  std::string stream;
  std::string name;  ///< The file's, and then a member's.
  Content content;
  bool hidden = false;
};

/// Knows the parts of a set's files, and the stream that each belongs to.
class PartFinder {
 public:
  /// Both must outlive it.
  PartFinder(const FileSet& set, const Settings& settings) : set_(set), settings_(settings) {}

  /// The stream of all the file's parts, if its name is enough to tell. It opens nothing.
  std::optional<std::string> stream_of(const SourceFile& file) const;

  /// Throws an Error for a damaged file, or one that does not suit the settings.
  std::vector<FilePart> parts_of(const SourceFile& file);
  /// The members of ZIP archives that parts_of() has left out, for want of a data extension.
  const std::vector<std::string>& passed_over() const { return passed_over_; }
  /// The names of the sheets that it has left out as empty, by their stream.
  const std::map<std::string, std::string>& empty_sheets() const { return empty_sheets_; }

 private:
  std::string stream_for_sheet(const std::string& sheet) const;
  std::vector<FilePart> sheets_of(const SourceFile& file);

  const FileSet& set_;
  const Settings& settings_;
  std::vector<std::string> passed_over_;
  std::map<std::string, std::string> empty_sheets_;
  std::map<std::string, std::string>
      spellings_;  ///< The first of each sheet's name, by its folded one.
  /// The last one, so that its streams share its strings.
  std::shared_ptr<Workbook> workbook_;
};

/// Runs `read`. A file that changed meanwhile is reported as such, whatever fault the change may
/// have caused.
void read_steadily(const SourceFile& file, const std::function<void()>& read);

/// Is given each part of a stream's files in turn.
using PartReader = std::function<void(TextReader&, const SourceFile&, const FilePart&)>;

/// The files of one stream, or those that may have a part in it.
struct StreamFiles {
  PartFinder& finder;
  const Settings& settings;
  std::string stream;
  std::vector<SourceFile> files;

  void read(const SourceFile& file, const PartReader& reader) const;
  void read_all(const PartReader& reader) const;
};

}  // namespace culvert::file
