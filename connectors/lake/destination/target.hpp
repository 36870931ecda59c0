#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "connectors/file/destination/target.hpp"
#include "connectors/lake/store/store.hpp"

namespace culvert::lake {

/// In `partition_by`: the day on which the run began, in UTC, unless a field has this name.
inline constexpr std::string_view run_date = "run_date";

/// The destination's config: where and how to write.
struct Target {
  std::string path;  ///< A lake's ends in a slash.
  bool is_parquet = true;
  file::Target text;  ///< Otherwise, how.
  std::vector<std::string> partition_by;
  std::int64_t file_size = INT64_MAX;

  static Json spec();
  /// `config` has been checked against the spec. Throws a configuration Error.
  static Target from_json(const Json& config);

  bool is_one_file() const { return !path.ends_with('/'); }
  /// Such as "parquet" or "csv.gz".
  std::string extension() const;
  /// Empty for the format's usual one.
  std::string delimiter() const { return text.delimiter ? std::string(1, *text.delimiter) : ""; }
  /// Throws a configuration Error if the place is missing or closed to us. It changes nothing.
  void require_place(const Store& store) const;
};

}  // namespace culvert::lake
