// Folders named KEY=VALUE, which give a field to all the rows below them. Pure.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace culvert::lake {

struct FolderField {
  std::string key;
  std::optional<std::string> value;  ///< Empty for NULL.
};

/// Appends "KEY=VALUE/". Whatever they hold, that is one folder, and no hidden one. Throws a data
/// Error if its name is too long.
void append_folder(std::string& out, std::string_view key, const std::optional<std::string>& value);

/// Those among the folders of a file's path. Of two with one key, the inner counts.
std::vector<FolderField> folder_fields_in(std::string_view path);

}  // namespace culvert::lake
