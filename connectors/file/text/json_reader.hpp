#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/file/text/text_reader.hpp"

namespace culvert::file {

/// Calls `on_record` with each object of a JSON file, checked and as written, holding one at a
/// time. The file is any number of objects or arrays of objects, which covers JSON Lines; with a
/// `records_path`, any number of objects that hold those. Throws an Error that names the line.
void read_json_records(TextReader& text, const std::vector<std::string>& records_path,
                       const std::function<void(std::string_view)>& on_record);

/// Whether a file that starts like this is JSON and not CSV.
bool starts_like_json(std::string_view text);

/// Appends a valid JSON value on one line.
void append_on_one_line(std::string& out, std::string_view json);

}  // namespace culvert::file
