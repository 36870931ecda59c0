#include "connectors/lake/folder_fields.hpp"

#include <arrow/util/uri.h>

#include "protocol/error.hpp"
#include "protocol/text.hpp"

namespace culvert::lake {
namespace {

constexpr std::string_view null_value = "__HIVE_DEFAULT_PARTITION__";

/// Readers give a meaning of their own to some names, and to none whose start is escaped.
void append_escaped(std::string& out, std::string_view text, bool escapes_start) {
  if (escapes_start) out += fmt::format("%{:02X}", text[0]);
  out += arrow::util::UriEscape(text.substr(escapes_start ? 1 : 0));
}

}  // namespace

void append_folder(std::string& out, std::string_view key,
                   const std::optional<std::string>& value) {
  constexpr std::size_t max_name_bytes = 255;
  const std::size_t start = out.size();
  append_escaped(out, key, key.starts_with('_') || key.starts_with('.'));
  out += '=';
  if (value) {
    append_escaped(out, *value,
                   *value == null_value || (value->size() == 4 && ascii_lower(*value) == "null"));
  } else {
    out += null_value;
  }
  if (out.size() - start > max_name_bytes) {
    throw Error(ErrorKind::data,
                "a value of '{}' is too long for a folder's name, which has {} bytes. Choose "
                "another field in `partition_by`",
                key, max_name_bytes);
  }
  out += '/';
}

std::vector<FolderField> folder_fields_in(std::string_view path) {
  std::vector<FolderField> fields;
  for (const std::string& name : split(path.substr(0, path.rfind('/') + 1), '/')) {
    const std::size_t equals = name.find('=');
    if (equals == 0 || equals == std::string::npos) continue;
    FolderField field{arrow::util::UriUnescape(name.substr(0, equals))};
    // DuckDB has written the second.
    if (const std::string value = name.substr(equals + 1); value != null_value && value != "NULL")
      field.value = arrow::util::UriUnescape(value);
    std::erase_if(fields, [&](const FolderField& outer) { return outer.key == field.key; });
    fields.push_back(std::move(field));
  }
  return fields;
}

}  // namespace culvert::lake
