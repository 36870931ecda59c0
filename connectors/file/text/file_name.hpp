#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace culvert::file {

enum class Format { csv, tsv, jsonl, json };

constexpr bool is_json(Format format) { return format >= Format::jsonl; }

/// Also the format's usual extension.
std::string_view to_string(Format format);
std::optional<Format> parse_format(std::string_view name);

/// What the last part of a path says: "orders.CSV.gz" is "orders", "csv" and "gz".
struct FileName {
  std::string stem;
  std::string extension;
  std::string packing;  ///< The extension of a compressed file or an archive, such as "gz".

  explicit FileName(const std::string& path);

  std::optional<Format> format() const;
  bool is_workbook() const { return extension == "xlsx" || extension == "xlsm"; }
};

}  // namespace culvert::file
