#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "connectors/file/source/csv_survey.hpp"
#include "connectors/file/source/file_set.hpp"
#include "protocol/catalog.hpp"

namespace culvert::file {

/// Which fields a configured stream asks for.
class Selection {
 public:
  explicit Selection(const ConfiguredStream& stream);

  /// Whether the records of a JSON file can go out as they are.
  bool wants_everything() const { return open_ && left_out_.empty() && aliases_.empty(); }
  /// Whether to emit the file's field of this name.
  bool wants(std::string_view name) const;
  /// Whether the catalog knows of the field at all.
  bool expects(std::string_view name) const;

  const std::map<std::string, CsvSurvey::Known>& fields() const { return fields_; }

  const Aliases& aliases() const { return aliases_; }
  /// The members that are added to each record of a file, each after a comma.
  std::string origin_members(const SourceFile& file, const FilePart& part) const;

 private:
  std::map<std::string, CsvSurvey::Known> fields_;
  std::set<std::string, std::less<>> names_;
  std::set<std::string, std::less<>> left_out_;
  Aliases aliases_;
  bool open_ = false;  ///< Nothing was deselected, so fields that are new go out too.
  bool adds_url_ = false;
  bool adds_modified_ = false;
};

}  // namespace culvert::file
