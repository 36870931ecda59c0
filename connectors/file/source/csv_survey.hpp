#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "connectors/file/source/column_evidence.hpp"
#include "connectors/file/source/file_set.hpp"
#include "connectors/file/source/warnings.hpp"

namespace culvert::file {

/// Infers the columns of CSV files from all their rows.
class CsvSurvey {
 public:
  /// What a catalog already says of a column.
  struct Known {
    ValueType type;
    std::optional<ColumnFormat> format;
  };

  /// With `known` columns, no others are looked at.
  explicit CsvSurvey(const Settings& settings, const std::map<std::string, Known>* known = nullptr)
      : settings_(settings), known_(known) {}

  /// Reads a file that has just been opened, and returns its number of rows.
  std::int64_t add(TextReader& text, const SourceFile& file);

  /// In the order in which they first appeared. Throws a configuration Error if a column must have
  /// a type and its spelling is in doubt.
  std::vector<std::pair<std::string, ColumnFormat>> columns(Warnings& warnings) const;

  /// Whether a column's type is only the default, for want of values.
  bool is_unobserved(const std::string& name) const;

 private:
  struct Column {
    std::string name;
    bool named;
    ColumnEvidence evidence;
    std::string first_stray_file;
  };

  std::optional<ValueType> declared_type(const std::string& name) const;
  Column& column(const std::string& name);

  const Settings& settings_;
  const std::map<std::string, Known>* known_;
  std::vector<Column> columns_;
  std::map<std::string, std::size_t> indexes_;
  bool semicolons_ = false;
};

}  // namespace culvert::file
