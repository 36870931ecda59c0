#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/file/text/text_reader.hpp"

namespace culvert::file {

/// The field in which a record gets the key that a `*` of `records_path` has matched.
inline constexpr std::string_view record_key_field = "_record_key";

/// What the user has said of a JSON file's layout.
struct JsonLayout {
  std::vector<std::string> records_path;
  /// For rows that are arrays, as in CSV.
  std::optional<bool> header;
  std::vector<std::string> names;
  bool unwrap = false;  ///< Of MongoDB's type wrappers.
};

/// Calls `on_record` with each record of a JSON file, as a checked object, holding one at a time.
/// The file is any number of records or arrays of records, which covers JSON Lines; with a
/// `records_path`, any number of objects that hold those. Throws an Error that names the line.
void read_json_records(TextReader& text, const JsonLayout& layout,
                       const std::function<void(std::string_view)>& on_record,
                       const BadRowHandler& skip);

/// Whether a file that starts like this is JSON and not CSV.
bool starts_like_json(std::string_view text);

/// Appends a valid JSON value on one line.
void append_on_one_line(std::string& out, std::string_view json);

}  // namespace culvert::file
