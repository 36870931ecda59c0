#include "connectors/lake/names.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <span>

#include "connectors/file/source/file_set.hpp"
#include "protocol/text.hpp"

namespace culvert::lake {
namespace {

bool matches(const std::string& name, const std::string& pattern) {
  const bool is_hidden = name.starts_with('_') && name.find('=') == std::string::npos;
  return (!is_hidden || pattern.starts_with('_')) &&
         fnmatch(pattern.c_str(), name.c_str(), FNM_PERIOD) == 0;
}

bool matches(std::span<const std::string> names, std::span<const std::string> steps) {
  if (names.empty() || steps.empty()) return names.empty() && steps.empty();
  const bool any_depth = steps[0] == "**";
  if (any_depth && matches(names, steps.subspan(1))) return true;
  if (!matches(names[0], steps[0])) return false;
  return matches(names.subspan(1), steps.subspan(1)) ||
         (any_depth && matches(names.subspan(1), steps));
}

}  // namespace

bool is_parquet_name(const std::string& name) {
  const std::string extension = file::FileName(name).extension;
  return extension == "parquet" || extension == "parq";
}

bool is_match(const std::string& name, const std::string& pattern) {
  const std::vector<std::string> names = split(name, '/');
  // Hadoop marks a folder with the second.
  return !file::is_scratch(names.back()) && !name.ends_with("_$folder$") &&
         matches(names, split(pattern, '/'));
}

std::string table_format_of(const std::string& name) {
  const auto is_in = [&](const char* folder) { return ("/" + name).find(folder) != name.npos; };
  if (is_in("/_delta_log/")) return "Delta Lake";
  if (is_in("/.hoodie/")) return "Hudi";
  return is_in("/metadata/") && name.ends_with(".metadata.json") ? "Iceberg" : "";
}

bool has_folder_per_table(const std::vector<Object>& objects) {
  const auto is_dated = [](const Object& object) {
    return is_digit(object.name[0]) || object.name.find('/') == std::string::npos;
  };
  if (std::ranges::all_of(objects, is_dated)) return false;
  return std::ranges::none_of(objects, [](const Object& object) {
    const std::string& name = object.name;
    const std::size_t slash = name.find('/');
    if (slash != std::string::npos) return name.find('=') < slash;
    const file::FileName kind(name);
    return is_parquet_name(name) || kind.format() || kind.is_workbook();
  });
}

}  // namespace culvert::lake
