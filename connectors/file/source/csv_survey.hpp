#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "connectors/file/source/column_evidence.hpp"
#include "connectors/file/source/file_parts.hpp"
#include "connectors/file/source/spellings.hpp"

namespace culvert::file {

/// Infers the columns of CSV files and sheets from all their rows.
class CsvSurvey {
 public:
  /// What a catalog already says of a column.
  struct Known {
    ValueType type;
    std::optional<ColumnFormat> format;
  };

  struct Result {
    std::string name;
    ColumnFormat format;
    bool unobserved = false;  ///< Its type is only the default, for want of values.
    bool firm = false;        ///< As for is_firm().
    bool padded = false;      ///< Its type is inferred, and drops the zero of a value such as 1.10.
  };

  /// With `known` columns, no others are looked at.
  explicit CsvSurvey(const Settings& settings, const std::map<std::string, Known>* known = nullptr)
      : settings_(settings), known_(known) {}

  /// Reads a file of `size` bytes that has just been opened, and returns its number of rows.
  std::int64_t add(TextReader& text, std::uint64_t size);
  /// The columns that the last file named.
  const std::vector<std::string>& last_names() const { return last_names_; }

  /// Once all are added. It reads `files` again if some column may have twins: see TwinFinder.
  void find_twins(const StreamFiles& files, const Aliases& aliases);

  Aliases aliases(const StoredFields& stored, Warnings& warnings) const;
  /// In the order in which they first appeared. Throws a configuration Error if a column must have
  /// a type and its spelling is in doubt.
  std::vector<Result> columns(const Aliases& aliases, const StoredFields& stored,
                              Warnings& warnings) const;

  /// For the next run to carry on from.
  Json to_json() const;
  void restore(const Json& saved);

 private:
  struct Column {
    std::string name;
    bool named;
    ColumnEvidence evidence;
    std::string first_stray;  ///< Places, as TextReader gives them.
    std::string first_twin;
  };

  Column& column(const std::string& name, std::optional<ValueType> declared);
  std::vector<Column> merged(const Aliases& aliases) const;
  bool any_shows(char mark) const;
  ColumnEvidence::Context context() const;
  Result judge(const Column& column, ColumnEvidence::Context context, bool decimal_points,
               std::optional<ValueType> stored, Warnings& warnings) const;

  const Settings& settings_;
  const std::map<std::string, Known>* known_;
  std::vector<Column> columns_;
  std::map<std::string, std::size_t> indexes_;
  std::set<std::string> together_;  ///< As for find_aliases().
  std::vector<std::string> last_names_;
  bool semicolons_ = false;
};

}  // namespace culvert::file
