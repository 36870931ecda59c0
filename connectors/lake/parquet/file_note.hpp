#pragma once

#include <string>
#include <vector>

#include "protocol/extensions.hpp"

namespace culvert::lake {

/// What Culvert notes in a Parquet file's footer, so that a table that is read back gets the types
/// that it had. A file is whole without it.
struct FileNote {
  static constexpr const char* footer_key = "culvert";
  static constexpr int format_version = 1;

  Json fields = {};              ///< Their schemas, also of those that are in the folders' names.
  std::string meta_column = {};  ///< The one that notes changed values.
  std::vector<FieldPath> key = {};

  /// One of another version says nothing.
  static FileNote parse(std::string_view text) {
    const Json json = Json::try_parse(text).value_or(Json());
    if (json["version"] != format_version) return {};
    return {json["fields"], json["meta_column"].text(), paths_from_json(json["key"])};
  }

  std::string dump() const {
    return Json::object({{"version", format_version},
                         {"fields", fields},
                         {"meta_column", meta_column},
                         {"key", paths_to_json(key)}})
        .dump();
  }
};

}  // namespace culvert::lake
