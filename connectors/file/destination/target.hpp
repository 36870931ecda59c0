#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/file/text/file_name.hpp"
#include "protocol/catalog.hpp"

namespace culvert::file {

/// The destination's config: where and how to write.
struct Target {
  std::string path;
  bool is_folder = false;
  Format format = Format::jsonl;
  bool gzip = false;
  std::optional<char> delimiter;
  bool escape_formulas = true;
  bool has_empty_lines = false;  ///< A row of one NULL is one, and not an empty text.

  static Json spec();
  /// `config` has been checked against the spec. Throws a configuration Error.
  static Target from_json(const Json& config);

  /// Throws a configuration Error unless files can be made there. It makes none.
  void require_writable() const;

  /// Each stream's file. Throws a configuration Error for a stream that files cannot hold.
  std::vector<std::string> paths(const ConfiguredCatalog& catalog) const;
};

/// A name for the stream's file that stays inside its folder, and is not hidden.
std::string stem_for(const ConfiguredStream& stream);

}  // namespace culvert::file
